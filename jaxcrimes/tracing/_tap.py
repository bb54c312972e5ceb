"""Listens to what a program prints."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TextIO


class Tap:
    """Stands in for a stream, and tells `hear` what is written to it."""

    def __init__(self, stream: TextIO, hear: Callable[[str], None], echo: bool = True) -> None:
        self._stream, self._hear, self._echo = stream, hear, echo

    def write(self, text: str) -> int:
        self._hear(text)
        return self._stream.write(text) if self._echo else len(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)
