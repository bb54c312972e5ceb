"""The parent's end of a process that has done the imports, and forks whole fork servers."""

from __future__ import annotations

import contextlib
import os
import signal
import socket
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import IO

import psutil

from jaxcrimes.processes._child import START_UP_SECONDS
from jaxcrimes.processes._confinement import Confinement, bare_environment
from jaxcrimes.processes._sandbox import SCRATCH
from jaxcrimes.processes._server_handle import End

_WAITS = (sys.executable, "-I", "-S", "-c", "print(flush=True); input()")

RunEntry = Callable[..., subprocess.Popen[bytes]]


class ServerTemplate:
    """It starts on first use. No job runs in it, so no copy inherits anything from another."""

    def __init__(self, run_entry: RunEntry, confinement: Confinement) -> None:
        self._run_entry, self._sandbox = run_entry, confinement.sandbox
        self._control: socket.socket | None = None
        self._undo = contextlib.ExitStack()
        self._is_usable = True

    def copy(self, control: socket.socket, log: IO[bytes]) -> End | None:
        """A new server, in a new sandbox. None from now on if this system does not allow that."""
        if self._is_usable:
            with contextlib.suppress(OSError, psutil.Error), contextlib.ExitStack() as undo:
                occupant = self._new_sandbox(undo) if self._sandbox else 0
                if self._ask(occupant, [control.fileno(), log.fileno()]):
                    return undo.pop_all().close
            self.close()
        return None

    def close(self) -> None:
        self._is_usable = False
        self._undo.close()

    def _new_sandbox(self, undo: contextlib.ExitStack) -> int:
        """The id of the process that keeps it open."""
        sandbox = subprocess.Popen(
            [*self._sandbox, *_WAITS],
            env=bare_environment(SCRATCH),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        undo.callback(kill, undo.enter_context(sandbox))
        if not (sandbox.stdout and sandbox.stdout.readline()):
            raise ChildProcessError("the sandbox did not start")
        return int(psutil.Process(sandbox.pid).children(recursive=True)[-1].pid)

    def _ask(self, occupant: int, descriptors: list[int]) -> bool:
        self._control = self._control or self._start(occupant)
        reply, theirs = socket.socketpair()
        with reply:
            with theirs:
                socket.send_fds(self._control, [b"%d" % occupant], [*descriptors, theirs.fileno()])
            reply.settimeout(START_UP_SECONDS)
            return bool(reply.recv(1))

    def _start(self, occupant: int) -> socket.socket:
        # A copy can reach its own program through /proc, so that must be the read-only one.
        program = f"/proc/{occupant}/root{Path(sys.executable).resolve()}" if occupant else None
        control, theirs = socket.socketpair()
        self._undo.enter_context(control)
        with theirs:
            quiet = dict.fromkeys(("stdout", "stderr"), subprocess.DEVNULL)
            process = self._run_entry("template", executable=program, stdin=theirs, **quiet)
        self._undo.callback(kill_group, process)
        return control


def kill(process: subprocess.Popen[bytes]) -> int:
    process.kill()
    return process.wait()


def kill_group(process: subprocess.Popen[bytes]) -> int:
    if hasattr(os, "killpg"):
        with contextlib.suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL)
    return kill(process)
