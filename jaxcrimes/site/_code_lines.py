"""Marks up each line of a block of code or output, so that it can wrap on a narrow screen."""

from __future__ import annotations

import html
import itertools
import re
from collections.abc import Iterable, Iterator

from pygments.formatters import HtmlFormatter  # type: ignore[import-untyped]

_CARETS = re.compile(r"([ |]*)(\^+)\s*")
_MARKUP = re.compile(r'<span class="linenos">.*?</span>|<[^>]+>')
# A gutter, as in a trace, and the indentation after it.
_MARGIN = re.compile(r"(?:.{1,16}│ )? {0,12}")
_BEFORE_A_COLUMN = re.compile(r" {13,}(?=#)")


class LineFormatter(HtmlFormatter):
    """Each line says in `--margin` where its text begins, for the style sheet to hang it from."""

    def wrap(self, source: Iterable[tuple[int, str]]) -> Iterator[tuple[int, str]]:
        lines = _underlined(line for _, line in source)
        return super().wrap((1, _hanging(line)) for line in lines)


def _text(line: str) -> str:
    return html.unescape(_MARKUP.sub("", line))


def _underlined(lines: Iterable[str]) -> Iterator[str]:
    """Carets would part from a line that wraps, so they become its underline."""
    pairs = itertools.pairwise([*lines, ""])
    for line, below in pairs:
        if "<" in line or not (carets := _CARETS.fullmatch(below)):
            yield line
            continue
        text, (start, end) = _text(line), carets.span(2)
        before, marked, after = map(html.escape, (text[:start], text[start:end], text[end:]))
        yield f"{before}<u>{marked}</u>{after}"
        next(pairs)


def _hanging(line: str) -> str:
    margin = len(_MARGIN.findall(_text(line))[0])
    line = _BEFORE_A_COLUMN.sub(r'<span class="gap">\g<0></span>', line)
    return f'<span class="line" style="--margin:{margin}ch">{line}</span>'
