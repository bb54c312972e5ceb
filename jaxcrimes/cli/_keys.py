"""Single key presses, without waiting for Enter."""

from __future__ import annotations

import contextlib
import os
import queue
import sys
import threading
from collections.abc import Callable, Iterator


@contextlib.contextmanager
def key_presses() -> Iterator[Callable[[], str]]:
    """Gives a function that returns the next key, or "" if there is none. Closed input has none."""
    pressed: queue.SimpleQueue[str] = queue.SimpleQueue()

    def listen() -> None:
        with contextlib.suppress(OSError, ValueError):
            while key := _read_key():
                pressed.put(key.lower())

    with _unbuffered_terminal():
        threading.Thread(target=listen, daemon=True).start()
        yield lambda: "" if pressed.empty() else pressed.get()


def _read_key() -> str:
    if sys.platform == "win32" and os.isatty(0):
        import msvcrt

        # That console hands over Ctrl-C as a key.
        return msvcrt.getwch().replace("\x03", "q")
    # An arrow key arrives as an escape and letters, which must not be taken for commands.
    key = os.read(0, 1)
    return (key + os.read(0, 8) if key == b"\x1b" else key).decode("latin-1")


@contextlib.contextmanager
def _unbuffered_terminal() -> Iterator[None]:
    if sys.platform == "win32" or not os.isatty(0):
        yield
        return
    import termios
    import tty

    before = termios.tcgetattr(0)
    tty.setcbreak(0)
    try:
        yield
    finally:
        with contextlib.suppress(termios.error):
            termios.tcsetattr(0, termios.TCSADRAIN, before)
