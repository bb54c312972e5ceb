"""Reads single key presses, without waiting for Enter."""

from __future__ import annotations

import contextlib
import io
import os
import signal
import sys
from collections.abc import Callable, Iterator

from prompt_toolkit.input import DummyInput, create_input
from prompt_toolkit.keys import Keys


@contextlib.contextmanager
def key_presses() -> Iterator[Callable[[], Iterator[str]]]:
    """Gives a function that yields the characters typed since its last call, in lower case.

    Arrows, Insert and the like are left out, although they arrive as codes that hold letters.
    """
    # The library warns of input that is no terminal, which is fine here.
    with contextlib.redirect_stderr(io.StringIO()):
        keyboard = create_input() if sys.stdin else DummyInput()

    def typed() -> Iterator[str]:
        for press in keyboard.read_keys():
            if press.key == Keys.Escape:
                return  # What follows is an Alt key, or a code that the library does not know.
            # In raw mode the terminal no longer turns these two keys into signals.
            if press.key == Keys.ControlC:
                raise KeyboardInterrupt
            if press.key == Keys.ControlZ and sys.platform != "win32":
                with keyboard.cooked_mode():
                    os.kill(0, signal.SIGTSTP)
            if not isinstance(press.key, Keys):
                yield press.key.lower()

    with keyboard.raw_mode():
        yield typed
