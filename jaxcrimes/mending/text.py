"""A file's text, with places as counts of characters."""

from __future__ import annotations

import ast
import bisect
import io
import itertools
import linecache
import tokenize
from typing import Any

from jaxcrimes.source import Span


class SourceText:
    """The file as `linecache` holds it, which during a trial is the edited text."""

    def __init__(self, file: str) -> None:
        self.file, self.lines = file, linecache.getlines(file)
        self.text = "".join(self.lines)
        self._starts = [0, *itertools.accumulate(map(len, self.lines))]

    def offset(self, line: int, column: int = 0) -> int:
        """Python counts columns in bytes of UTF-8."""
        before = self.lines[line - 1].encode()[:column].decode() if column else ""
        return self._starts[line - 1] + len(before)

    def start(self, node: Any) -> int:
        return self.offset(node.lineno, node.col_offset)

    def end(self, node: Any) -> int:
        return self.offset(node.end_lineno, node.end_col_offset)

    def span(self, start: int, end: int) -> Span:
        first, last = (min(bisect.bisect(self._starts, at), len(self.lines)) for at in (start, end))
        columns = (
            len(self.text[self._starts[line - 1] : at].encode())
            for line, at in ((first, start), (last, end))
        )
        return Span(self.file, first, last, *columns)

    def of(self, node: ast.AST) -> str:
        """The node as the user wrote it."""
        return self.text[self.start(node) : self.end(node)]

    def margin(self, node: Any) -> str:
        """The indentation of the line on which the node begins."""
        line = self.lines[node.lineno - 1]
        return line[: len(line) - len(line.lstrip(" \t"))]

    def comments(self) -> list[tuple[int, str]]:
        """Each comment with its place."""
        return [(self._starts[line - 1] + at, text) for line, at, text in comments_in(self.text)]


def comments_in(text: str) -> list[tuple[int, int, str]]:
    tokens = tokenize.generate_tokens(io.StringIO(text).readline)
    return [(*each.start, each.string) for each in tokens if each.type == tokenize.COMMENT]


def lines_of(text: str) -> list[str]:
    """Unlike `splitlines`, it ends no line at a form feed."""
    return io.StringIO(text).readlines()
