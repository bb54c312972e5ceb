"""Linux only: forks children on request, each under a keeper that cleans up after it."""

from __future__ import annotations

import contextlib
import ctypes
import os
import select
import signal
import socket
import warnings
from collections.abc import Callable
from typing import NoReturn

import psutil

from jaxcrimes.processes._joining import is_confined_like, join_sandbox
from jaxcrimes.processes._serve import serve_requests

_PR_SET_CHILD_SUBREAPER = 36


def serve_forks() -> None:
    """Each message on standard input brings a child's three pipes and its keeper's lifeline."""
    _fork_for_each_message(1, 4, lambda _, descriptors: _keep(descriptors[:3], descriptors[3]))


def serve_servers() -> None:
    """Each message names a sandbox's process, or 0, and brings a server's input, log and reply."""
    _fork_for_each_message(32, 3, lambda text, descriptors: _become_server(int(text), *descriptors))


def _fork_for_each_message(
    most_bytes: int, descriptor_count: int, in_fork: Callable[[bytes, list[int]], None]
) -> None:
    control = socket.socket(fileno=os.dup(0))
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while (message := socket.recv_fds(control, most_bytes, descriptor_count))[1]:
        text, descriptors, *_ = message
        if _fork() == 0:
            try:
                control.close()
                in_fork(text, descriptors)
            finally:
                os._exit(1)
        for descriptor in descriptors:
            os.close(descriptor)


def _become_server(occupant: int, requests: int, log: int, reply: int) -> None:
    for standard, descriptor in enumerate((requests, log, log)):
        os.dup2(descriptor, standard)
    os.close(requests)
    os.close(log)
    if occupant:
        occupant = join_sandbox(occupant)
        if _fork():
            # The sandbox cannot end until its processes have been waited for.
            os.closerange(0, reply + 1)
            os.wait()
            return
        os.setsid()
        if not is_confined_like(occupant):
            return
    os.write(reply, b"+")
    os.close(reply)
    serve_forks()


def _fork() -> int:
    with warnings.catch_warnings():
        # JAX warns of its threads, but starts none until the first array is made.
        warnings.simplefilter("ignore")
        return os.fork()


def _keep(pipes: list[int], lifeline: int) -> NoReturn:
    """Wait until the child exits or the launcher hangs up, even by dying; then kill everything."""
    # Orphans are handed to the keeper, so even a detached process is found.
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    # The kernel signs this with the id by which the launcher knows us, even from a sandbox.
    os.write(lifeline, b"+")
    child = _fork()
    if child == 0:
        os.setsid()
        for standard, pipe in enumerate(pipes):
            os.dup2(pipe, standard)
        for descriptor in (*pipes, lifeline):
            os.close(descriptor)
        serve_requests()
    for pipe in pipes:
        os.close(pipe)
    while not select.select([lifeline], [], [], 0.05)[0]:
        if os.waitid(os.P_PID, child, os.WEXITED | os.WNOHANG | os.WNOWAIT):
            break
    for kill in (os.killpg, os.kill):
        with contextlib.suppress(OSError):
            kill(child, signal.SIGKILL)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    _kill_orphans()
    os.write(lifeline, str(status).encode())
    os._exit(0)


def _kill_orphans() -> None:
    with contextlib.suppress(ChildProcessError):
        while True:
            if os.waitpid(-1, os.WNOHANG)[0] == 0:
                for orphan in psutil.Process().children(recursive=True):
                    with contextlib.suppress(psutil.Error):
                        orphan.kill()
