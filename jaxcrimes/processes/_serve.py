"""The child's end: takes over the standard streams, and runs the jobs that arrive."""

from __future__ import annotations

import contextlib
import importlib
import json
import os
import queue
import signal
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any, NoReturn

Report = Callable[..., None]
"""A job's first argument. Its keywords tell the parent how far the job got, should it die."""


def serve_requests() -> NoReturn:
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    # One buffered stream keeps prints in order, and lets an endless one reach the limit quickly.
    output = open(1, "w", encoding="utf-8", errors="backslashreplace", closefd=False)  # noqa: SIM115
    sys.stdin, sys.stdout, sys.stderr = open(0, closefd=False), output, output  # noqa: SIM115
    sys.__stdout__ = sys.__stderr__ = output  # type: ignore[misc]
    sending = threading.RLock()
    encode = json.JSONEncoder().encode

    def send(**message: Any) -> None:
        with sending:
            replies.write(encode(message).encode() + b"\n")
            replies.flush()

    def flush_output() -> None:
        with contextlib.suppress(OSError, ValueError, RuntimeError):
            output.flush()

    def report(**progress: Any) -> None:
        flush_output()
        send(progress=progress)

    pending: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(requests, pending), daemon=True).start()
    send(pid=os.getpid())
    while True:
        reply = _answer(json.loads(pending.get()), report)
        flush_output()
        send(**reply)


def _answer(request: dict[str, Any], report: Report) -> dict[str, Any]:
    try:
        # A confined child makes its own folder, where the parent may be unable to.
        Path(request["folder"]).mkdir(exist_ok=True)
        os.chdir(request["folder"])
        module, _, function = request["job"].partition(":")
        job = getattr(importlib.import_module(module), function)
        return {"result": job(report, **request["arguments"])}
    except BaseException as error:
        return {"error": f"{type(error).__name__}: {error}"}


def _listen(requests: IO[bytes], pending: queue.SimpleQueue[bytes]) -> None:
    """The pipe closes when the parent dies, however it dies, and then so do we."""
    with contextlib.suppress(OSError):
        for line in requests:
            pending.put(line)
    if hasattr(os, "killpg"):
        with contextlib.suppress(OSError):
            os.killpg(os.getpid(), signal.SIGKILL)
    os._exit(1)
