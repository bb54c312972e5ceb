"""Keeps the user's code from printing, writing or running on while an edit is tried."""

from __future__ import annotations

import builtins
import contextlib
import functools
import io
import logging
import os
import sys
import threading
import time
import traceback
import warnings
from collections.abc import Iterator
from types import FrameType
from typing import Any

import jax

from jaxcrimes._jax_compat.tracebacks import Patch
from jaxcrimes.mending.drafts import Draft, Kind
from jaxcrimes.source import is_user_file, package_of

# Code that holds one of these names may use up or add to something that cannot be put back.
ACTING_NAMES = frozenset(
    {"next", "input", "sleep", "send", "sendall", "put", "read", "readline", "io_callback"}
    | {"write", "writelines", "writerow", "writerows", "dump", "execute", "callback"}
)
_ACTING_EVENTS = (
    *("subprocess.", "socket.", "shutil.", "sqlite3.", "tempfile.", "os.system", "os.exec"),
    *("os.fork", "os.spawn", "os.posix_spawn", "os.kill", "os.remove", "os.rename", "os.rmdir"),
    *("os.mkdir", "os.truncate", "os.chdir", "os.chmod", "os.link", "os.symlink", "os.putenv"),
)
_running = threading.local()


class Abandoned(BaseException):
    """The code would have had an effect or run too long. No `except Exception` may catch it."""


class PrintedInTrace(Exception):
    """An edit is not finished if it prints a tracer, or prints whichever way a branch goes."""


class Guard:
    """One call of the user's code, which may use the `allowed` ones of the `ACTING_NAMES`."""

    def __init__(self, deadline: float, allowed: frozenset[str]) -> None:
        self._deadline, self._output = deadline, io.StringIO()
        self.lines: set[tuple[str, int]] = set()
        self._forbidden = ACTING_NAMES - allowed

    @property
    def printed(self) -> str:
        return self._output.getvalue()

    @contextlib.contextmanager
    def watching(self, traced: Draft | None = None) -> Iterator[None]:
        """`traced` is the draft, unless it is run without `jit`."""

        def note(text: str) -> None:
            is_tracer = traced and traced.proposals and ("Tracer<" in text or "Tracer(" in text)
            if is_tracer or (traced and traced.has(Kind.REWRITE) and _is_in_branch_or_loop()):
                raise PrintedInTrace
            self._output.write(f"{text}\n")

        def print_(*values: object, sep: str | None = None, **options: object) -> None:
            note((" " if sep is None else sep).join(map(str, values)))

        def log(logger: logging.Logger, record: logging.LogRecord) -> None:
            if is_user_file(record.pathname):
                note(record.getMessage())

        _listen_for_effects()
        with (
            warnings.catch_warnings(action="ignore"),
            contextlib.redirect_stdout(self._output),
            contextlib.redirect_stderr(io.StringIO()),
            Patch(builtins, "print", lambda real: print_).applied(),
            Patch(logging.Logger, "handle", lambda real: log).applied(),
        ):
            earlier, _running.is_on = sys.gettrace(), True
            sys.settrace(self._follow)
            try:
                yield
            finally:
                sys.settrace(earlier)
                _running.is_on = False
                jax.effects_barrier()

    def _follow(self, frame: FrameType, event: str, argument: object) -> Any:
        if event == "call":
            if not is_user_file(frame.f_code.co_filename):
                return None
            if not self._forbidden.isdisjoint(frame.f_code.co_names):
                raise Abandoned
        self.lines.add((frame.f_code.co_filename, frame.f_lineno))
        if time.monotonic() > self._deadline:
            raise Abandoned
        return self._follow


def _is_in_branch_or_loop() -> bool:
    frames = (frame for frame, _ in traceback.walk_stack(None) if package_of(frame) == "jax")
    return any(frame.f_code.co_name in ("cond", "while_loop", "fori_loop") for frame in frames)


@functools.cache
def _listen_for_effects() -> None:
    """Once, as Python cannot remove such a hook."""
    sys.addaudithook(_hear)


def _hear(event: str, arguments: tuple[Any, ...]) -> None:
    if not getattr(_running, "is_on", False):
        return
    is_write = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
    if not (is_write or event.startswith(_ACTING_EVENTS)):
        return
    frame: FrameType | None = sys._getframe(1)
    # An import and JAX's compiler write caches of their own.
    while frame and package_of(frame) not in ("importlib", "jax"):
        if is_user_file(frame.f_code.co_filename):
            raise Abandoned
        frame = frame.f_back
