"""Lets a tool finish its report when SIGTERM or `os._exit` is about to end the program."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import _thread
import contextlib
import ctypes
import functools
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from types import FrameType
from typing import Any, NoReturn

# A program's own handler gets this long to end it, since SIGKILL usually follows.
_GRACE_SECONDS = 3.0
_MOST_SECONDS_TO_CONCLUDE = 5.0


class Termination:
    """Calls `conclude` once, in a thread of its own, and then lets the end come.

    `conclude` is told whether there was a SIGTERM. The program still sees, sets and runs its own
    handler. Python runs a handler only between the main thread's instructions, which a compiled
    call can put off for hours, so another thread listens too.
    """

    def __init__(self, conclude: Callable[[bool], None]) -> None:
        self._conclude = conclude
        self._undo = contextlib.ExitStack()
        self._theirs: Any = None
        self._is_on = self._was_signalled = self._theirs_has_run = False
        self._is_postponed = self._is_pending = False
        self._begun, self._concluded = threading.Lock(), threading.Event()

    def start(self) -> None:
        """It does nothing on Windows, or outside the main thread, which alone may set a handler."""
        self._theirs = _signal.getsignal(signal.SIGTERM)
        if os.name != "posix" or not _is_main_thread() or self._theirs is None:
            return
        self._is_on = True
        self._set_handler(_signal.signal, signal.SIGTERM, self._theirs)
        self._undo.callback(lambda: _signal.signal(signal.SIGTERM, self._theirs))
        self._wrap(_signal, "signal", self._set_handler)
        self._wrap(_signal, "getsignal", self._get_handler)
        self._wrap(os, "_exit", self._exit)
        reader, writer = os.pipe()
        os.set_blocking(writer, False)
        self._undo.callback(_close_wakeup, writer)
        _replace_wakeup(-1, writer)
        # Unlike a thread of `threading`, the program does not see it, or wait for it.
        _thread.start_new_thread(self._listen, (reader,))
        self._writer = writer
        self._leave_forks_alone()

    def stop(self) -> None:
        self._is_on = False
        self._undo.close()

    @contextlib.contextmanager
    def postponed(self) -> Iterator[None]:
        """For work that `conclude` must wait for, and that the handler must therefore not stop."""
        if not _is_main_thread() or self._is_postponed:
            yield
            return
        self._is_postponed = True
        try:
            yield
        finally:
            self._is_postponed = False
            if self._is_pending:
                self._die()

    def _wrap(self, module: object, name: str, wrapper: Callable[..., Any]) -> None:
        original = getattr(module, name)
        self._undo.callback(setattr, module, name, original)

        @functools.wraps(original)
        def wrapped(*args: Any, **kwargs: Any) -> Any:
            call = functools.partial(wrapper, original) if self._is_on else original
            return call(*args, **kwargs)

        setattr(module, name, wrapped)

    def _set_handler(self, original: Callable[..., Any], number: int, handler: Any) -> Any:
        previous = original(number, handler)
        if number != signal.SIGTERM:
            return previous
        previous, self._theirs = self._theirs, handler
        if handler != signal.SIG_IGN:
            original(number, self._handle)
        return previous

    def _get_handler(self, original: Callable[..., Any], number: int) -> Any:
        return self._theirs if number == signal.SIGTERM else original(number)

    def _exit(self, original: Callable[[int], None], status: int) -> None:
        self._conclude_in_time()
        original(status)

    def _handle(self, number: int, frame: FrameType | None) -> None:
        self._was_signalled = True
        if callable(self._theirs):
            self._theirs_has_run = True
            # An event loop may have taken over the file that wakes the other thread.
            with contextlib.suppress(OSError):
                os.write(self._writer, bytes([number]))
            self._theirs(number, frame)
        elif self._is_postponed:
            self._is_pending = True
        else:
            self._die()

    def _listen(self, reader: int) -> None:
        with contextlib.suppress(OSError):
            while numbers := os.read(reader, 512):
                if signal.SIGTERM in numbers:
                    self._was_signalled = True
                    # Their handler may have put the default back, for the next signal only.
                    if self._theirs == signal.SIG_DFL and not self._theirs_has_run:
                        self._die()
                    time.sleep(_GRACE_SECONDS)
                    self._conclude_in_time()

    def _conclude_in_time(self) -> None:
        """It may wait for ever for an array, or for a lock that the stopped program holds."""

        def conclude() -> None:
            try:
                self._conclude(self._was_signalled)
            finally:
                self._concluded.set()

        if self._is_on:
            if self._begun.acquire(blocking=False):
                _thread.start_new_thread(conclude, ())
            self._concluded.wait(_MOST_SECONDS_TO_CONCLUDE)

    def _die(self) -> NoReturn:
        self._conclude_in_time()
        # This is `signal.signal(SIGTERM, SIG_DFL)`, which only the main thread may call.
        ctypes.pythonapi.PyOS_setsig(signal.SIGTERM, None)
        os.kill(os.getpid(), signal.SIGTERM)
        # A container's first process does not die of a signal that it has no handler for.
        time.sleep(1)
        self._is_on = False
        os._exit(128 + signal.SIGTERM)

    def _leave_forks_alone(self) -> None:
        """The signal is held back meanwhile, or one sent to the child would wake our thread."""
        held = threading.local()

        def hold() -> None:
            held.mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])

        def release() -> None:
            signal.pthread_sigmask(signal.SIG_SETMASK, held.mask)

        os.register_at_fork(before=hold, after_in_parent=release, after_in_child=self.stop)
        os.register_at_fork(after_in_child=release)


def _is_main_thread() -> bool:
    return threading.get_ident() == threading.main_thread().ident


def _replace_wakeup(old: int, new: int) -> None:
    """Python writes each signal's number to one file. The program's own, if any, is kept."""
    if (found := signal.set_wakeup_fd(new)) != old:
        signal.set_wakeup_fd(found)


def _close_wakeup(writer: int) -> None:
    _replace_wakeup(writer, -1)
    with contextlib.suppress(OSError):  # The program may have closed every file.
        os.close(writer)
