"""Starts children: by forking a server that has imported JAX on Linux, and afresh elsewhere."""

from __future__ import annotations

import contextlib
import os
import select
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

from jaxcrimes.errors import UsageError
from jaxcrimes.grading.processes._child import Child, GraderError, Handle

_ENTRY_MODULE = "jaxcrimes.grading.processes._entry"
_FIXED_ENVIRONMENT = {
    "JAX_PLATFORMS": "cpu",
    # A loop that never ends must block on the line that started it.
    "JAX_CPU_ENABLE_ASYNC_DISPATCH": "0",
    "JAX_TRACEBACK_FILTERING": "off",
    "MPLBACKEND": "Agg",
    "NO_COLOR": "1",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "PYTHONBREAKPOINT": "0",
    "PYTHONHASHSEED": "0",
    "PYTHONUTF8": "1",
}
_LOCATES_PACKAGES = {
    "PYTHONHOME",
    "PYTHONNOUSERSITE",
    "PYTHONPATH",
    "PYTHONPYCACHEPREFIX",
    "PYTHONUSERBASE",
}


class Launcher:
    """Owns its children: closing it, or the death of this process, ends them all."""

    def __init__(self) -> None:
        forks = _start_method() == "fork"
        self._lock = threading.Lock()
        self._children: list[Child] = []
        self._closed = False
        self._scratch = tempfile.TemporaryDirectory(prefix="jaxcrimes-", ignore_cleanup_errors=True)
        self._server = _ForkServer(Path(self._scratch.name)) if forks else None

    def start(self) -> Child:
        """A new child, which may still be loading."""
        with self._lock:
            if self._closed:
                raise GraderError("The grader has been stopped.")
            scratch = Path(tempfile.mkdtemp(dir=self._scratch.name))
            child = Child(self._server.fork() if self._server else _spawn(), scratch)
            self._children = [*(other for other in self._children if not other.stopped), child]
            return child

    def close(self) -> None:
        with self._lock:
            self._closed = True
        if self._server:
            self._server.close()
        for child in self._children:
            child.stop()
        self._scratch.cleanup()

    def __enter__(self) -> Launcher:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def _start_method() -> str:
    can_fork = sys.platform == "linux" and hasattr(os, "fork")
    method = os.environ.get("JAXCRIMES_START_METHOD") or ("fork" if can_fork else "spawn")
    if method != "spawn" and not (method == "fork" and can_fork):
        cause = f"JAXCRIMES_START_METHOD is `{method}`, which does not work here."
        raise UsageError(cause, "Unset it, or set it to `spawn`.")
    return method


def _run_entry(mode: str, **streams: object) -> subprocess.Popen[bytes]:
    environment = {
        name: value
        for name, value in os.environ.items()
        if name in _LOCATES_PACKAGES or not name.startswith(("JAX_", "XLA_", "PYTHON"))
    }
    return subprocess.Popen(  # type: ignore[call-overload]
        # -P keeps the current folder, and any stray jax.py in it, off the import path.
        [sys.executable, "-P", "-m", _ENTRY_MODULE, mode],
        env=environment | _FIXED_ENVIRONMENT,
        # Ctrl-C reaches only us, and we end the children in order.
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        **streams,
    )


def _spawn() -> Handle:
    pipe = subprocess.PIPE
    process = _run_entry("child", stdin=pipe, stdout=pipe, stderr=pipe)

    def end() -> int:
        if hasattr(os, "killpg"):
            with contextlib.suppress(OSError):
                os.killpg(process.pid, signal.SIGKILL)
        process.kill()
        return process.wait()

    assert process.stdin and process.stdout and process.stderr
    return Handle(
        process.stdin, process.stdout, process.stderr, end, lambda: process.poll() is not None, str
    )


class _ForkServer:
    def __init__(self, scratch: Path) -> None:
        self._log = scratch / "server.log"
        self._control, theirs = socket.socketpair()
        with theirs, self._log.open("wb") as log:
            self._process = _run_entry("server", stdin=theirs, stdout=log, stderr=log)

    def fork(self) -> Handle:
        their_requests, requests = os.pipe()
        replies, their_replies = os.pipe()
        output, their_output = os.pipe()
        lifeline, their_lifeline = socket.socketpair()
        theirs = [their_requests, their_replies, their_output, their_lifeline.detach()]
        # If the server is dead, the pipes close and the child is reported as never ready.
        with contextlib.suppress(OSError):
            socket.send_fds(self._control, [b"!"], theirs)
        for descriptor in theirs:
            os.close(descriptor)

        def end() -> int | None:
            with lifeline, contextlib.suppress(OSError, ValueError):
                lifeline.settimeout(10)
                lifeline.shutdown(socket.SHUT_WR)
                return int(lifeline.recv(16))
            return None

        def has_exited() -> bool:
            with contextlib.suppress(OSError, ValueError):
                return bool(select.select([lifeline], [], [], 0)[0])
            return True

        pipes = os.fdopen(requests, "wb"), os.fdopen(replies, "rb"), os.fdopen(output, "rb")
        return Handle(*pipes, end, has_exited, self._read_log)

    def _read_log(self) -> str:
        with contextlib.suppress(OSError):
            return self._log.read_text(encoding="utf-8", errors="replace")
        return ""

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        self._control.close()
