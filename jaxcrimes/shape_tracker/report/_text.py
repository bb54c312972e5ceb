"""Wording that the terminal report and the notebook table share."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

_MOST_SHAPES = 6


def printable(text: str) -> str:
    """The text with control characters spelled out, so that a terminal cannot obey them."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text.replace("\t", " "))


def location(file: str, line: int) -> str:
    """`file:line`, relative to the current folder when the file is inside it."""
    try:
        return f"{Path(file).relative_to(Path.cwd())}:{line}"
    except (ValueError, OSError):
        return f"{file}:{line}"


def shape_list(shapes: Sequence[tuple[int, ...]], if_empty: str = "") -> str:
    shown = [*map(str, shapes[:_MOST_SHAPES]), *["..."] * (len(shapes) > _MOST_SHAPES)]
    return ", ".join(shown) or if_empty
