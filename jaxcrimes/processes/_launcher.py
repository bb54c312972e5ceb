"""Starts children: by forking a server that has imported JAX on Linux, and afresh elsewhere."""

from __future__ import annotations

import functools
import importlib.util
import os
import socket
import subprocess
import sys
import tempfile
import threading
import uuid
from pathlib import Path
from typing import IO, Any, Self

from jaxcrimes.errors import UsageError
from jaxcrimes.processes._child import Child, GraderError, Handle
from jaxcrimes.processes._confinement import Confinement
from jaxcrimes.processes._sandbox import SCRATCH
from jaxcrimes.processes._server_handle import End, ForkServer
from jaxcrimes.processes._template import RunEntry, ServerTemplate, kill, kill_group

_ENTRY_MODULE = "jaxcrimes.processes._entry"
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
    # XLA logs to the answer's output, as JAX 0.10.0 does for every cached compilation.
    "TF_CPP_MIN_LOG_LEVEL": "3",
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
    """Owns its children: closing it, or the death of this process, ends them all.

    Children start with the module `preload` imported. It must make no JAX array, because a fork
    hangs once JAX's backend has started its threads.
    """

    def __init__(self, preload: str, confinement: Confinement | None = None) -> None:
        self._preload, self._confinement = preload, confinement
        self._is_sandboxed = bool(confinement and confinement.sandbox)
        forks = _start_method() == "fork" or self._is_sandboxed
        self._lock = threading.Lock()
        self._children: list[Child] = []
        self._closed = False
        self._scratch = tempfile.TemporaryDirectory(prefix="jaxcrimes-", ignore_cleanup_errors=True)
        if confinement and confinement.user is not None:
            os.chown(self._scratch.name, confinement.user, confinement.user)
        self._template = ServerTemplate(self._run_entry, confinement or Confinement())
        self._server = ForkServer(self._start_server) if forks else None

    def start(self) -> Child:
        """A new child, which may still be loading."""
        with self._lock:
            if self._closed:
                raise GraderError("The grader has been stopped.")
            handle = self._server.fork() if self._server else _spawn(self._run_entry)
            scratch = Path(self._home, f"jaxcrimes-{uuid.uuid4().hex[:12]}")
            child = Child(handle, scratch, (self._confinement or Confinement()).spare_memory)
            self._children = [*(other for other in self._children if not other.stopped), child]
            return child

    def renew(self) -> None:
        """End every child, and their server and sandbox, so that later ones inherit nothing."""
        with self._lock:
            if self._children and not self._closed:
                self._end_all()
                self._children = []
                self._server = self._server and ForkServer(self._copy_server)

    def close(self) -> None:
        with self._lock:
            self._closed = True
        self._end_all()
        self._template.close()
        self._scratch.cleanup()

    def _end_all(self) -> None:
        if self._server:
            self._server.close()
        for child in self._children:
            child.stop()

    def _start_server(self, control: socket.socket, log: IO[bytes]) -> End:
        return functools.partial(
            kill, self._run_entry("server", stdin=control, stdout=log, stderr=log)
        )

    def _copy_server(self, control: socket.socket, log: IO[bytes]) -> End:
        return self._template.copy(control, log) or self._start_server(control, log)

    @property
    def _home(self) -> str:
        return SCRATCH if self._is_sandboxed else self._scratch.name

    def _run_entry(self, mode: str, **streams: Any) -> subprocess.Popen[bytes]:
        if (confinement := self._confinement) is None:
            return _run_python([*_python(self._preload), mode], _own_environment(), **streams)
        if (user := confinement.user) is not None:
            streams |= {"user": user, "group": user, "extra_groups": []}
        # A template runs no job, and its copies join a sandbox before they do.
        sandbox = () if mode == "template" else confinement.sandbox
        command = [*sandbox, *_python(self._preload), mode, "confined"]
        return _run_python(
            command, confinement.environment(self._home), cwd=self._scratch.name, **streams
        )

    def __enter__(self) -> Self:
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


def compile_imports(preload: str) -> None:
    """Confined children cannot save bytecode, so without this each would compile JAX again."""
    specs = map(importlib.util.find_spec, ("jax", preload))
    if any(spec and spec.cached and not Path(spec.cached).exists() for spec in specs):
        quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        _run_python([*_python(preload), "imports"], _own_environment(), **quiet).wait()


def _python(preload: str) -> list[str]:
    # -P keeps the current folder, and any stray jax.py in it, off the import path.
    return [sys.executable, "-P", "-m", _ENTRY_MODULE, preload]


def _own_environment() -> dict[str, str]:
    return {
        name: value
        for name, value in os.environ.items()
        if name in _LOCATES_PACKAGES or not name.startswith(("JAX_", "XLA_", "PYTHON"))
    }


def _run_python(
    command: list[str], environment: dict[str, str], **options: Any
) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        command,
        env=environment | _FIXED_ENVIRONMENT,
        # Ctrl-C reaches only us, and we end the children in order.
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        **options,
    )


def _spawn(run_entry: RunEntry) -> Handle:
    pipe = subprocess.PIPE
    process = run_entry("child", stdin=pipe, stdout=pipe, stderr=pipe)

    end = functools.partial(kill_group, process)
    assert process.stdin and process.stdout and process.stderr
    return Handle(
        process.stdin, process.stdout, process.stderr, end, lambda: process.poll() is not None, str
    )
