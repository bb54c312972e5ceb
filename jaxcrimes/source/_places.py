"""Places in the user's source, and how to underline one."""

from __future__ import annotations

import ast
import linecache
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Span:
    """A stretch of source. Columns count UTF-8 bytes, as Python's do, and may be unknown."""

    file: str
    line: int
    end_line: int
    column: int | None = None
    end_column: int | None = None

    @classmethod
    def of_node(cls, file: str, node: ast.expr | ast.stmt) -> Span:
        end_line = node.end_lineno or node.lineno
        return cls(file, node.lineno, end_line, node.col_offset, node.end_col_offset)


@dataclass(frozen=True)
class Origin:
    """One of your lines that had a part in making a value.

    Attributes:
        file: The file's path.
        line: The line's number, from 1.
        note: What the line did to the value, as plain text with code in backticks.
    """

    file: str
    line: int
    note: str


@dataclass(frozen=True)
class Excerpt:
    """One line of the user's source; `text[start:end]` is the part to underline."""

    file: str
    line: int
    text: str
    start: int
    end: int

    @classmethod
    def of_span(cls, span: Span) -> Excerpt:
        text = source_line(span.file, span.line)
        start, end = len(text) - len(text.lstrip()), len(text.rstrip())
        if span.column is not None:
            start = _characters_in(text, span.column)
        if span.end_column is not None and span.end_line == span.line:
            end = _characters_in(text, span.end_column)
        return cls(span.file, span.line, text, start, end)

    @classmethod
    def of_line(cls, file: str, line: int) -> Excerpt:
        return cls.of_span(Span(file, line, line))

    def parts(self, clean: Callable[[str], str]) -> tuple[str, str, str]:
        """The text before, in and after the underline, unindented and passed through `clean`."""
        text, start, end = self.text.replace("\t", " "), self.start, self.end
        return clean(text[:start].lstrip()), clean(text[start:end]), clean(text[end:].rstrip())


def _characters_in(text: str, byte_count: int) -> int:
    return len(text.encode(errors="replace")[:byte_count].decode(errors="ignore"))


def carets(before: str, marked: str, room: int = 10_000) -> str:
    """The line to print under `before + marked` that underlines `marked`, within `room` cells."""
    margin = _cells(before)
    return " " * margin + "^" * max(min(_cells(marked), room - margin), 1)


def _cells(text: str) -> int:
    """The text's width in a terminal, where East Asian letters take two cells and accents none."""
    shown = (letter for letter in text if not unicodedata.combining(letter))
    return sum(1 + (unicodedata.east_asian_width(letter) in ("W", "F")) for letter in shown)


def source_line(file: str, line: int) -> str:
    """One line of source without its line ending, or "" if it cannot be read."""
    return linecache.getline(file, line).rstrip("\r\n")
