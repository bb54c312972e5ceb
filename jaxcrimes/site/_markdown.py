"""Pieces of MyST, in which a pack's text stays text."""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterable

from rich.console import RenderableType

from jaxcrimes.render import screen_html

_PHONE_COLUMNS = 46
# The style sheet sizes the font so that this many fit.
_TRACE_COLUMNS = 52


def join(*blocks: str) -> str:
    return "\n\n".join(block for block in blocks if block) + "\n"


def output(text: str) -> str:
    return fence("{code-block} text", text, **{"class": "output"})


def fence(opening: str, body: str, **options: str) -> str:
    """A fenced block that nothing in `body` can close."""
    marks = "`" * max([3, *(len(run) + 1 for run in re.findall(r"`+", body))])
    settings = "".join(f":{k.replace('_', '-')}: {v}\n" for k, v in options.items() if v)
    gap = "\n" if opening.startswith("{") else ""
    return f"{marks}{opening}\n{settings}{gap}{body.rstrip()}\n{marks}"


def plain(text: str) -> str:
    """One line of text in which only `code` is markup."""
    parts = re.split(r"(`[^`]+`)", " ".join(text.split()))
    parts[::2] = [re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", part) for part in parts[::2]]
    return "".join(parts)


def screen(view: RenderableType) -> str:
    """Twice, since terminal text cannot reflow: the style sheet shows the one that fits."""
    wide, narrow = screen_html(view), screen_html(view, _PHONE_COLUMNS)
    return fence(
        "{raw} html", f'<div class="wide">{wide}</div><div class="narrow no-search">{narrow}</div>'
    )


def narrow_screen(view: RenderableType) -> str:
    """For one of two columns, which is as wide as a phone."""
    html = screen_html(view, _TRACE_COLUMNS)
    return fence("{raw} html", f'<div class="trace no-search">{html}</div>')


def folded(title: str, body: str) -> str:
    """Search results do not quote it either."""
    return fence(f"{{dropdown}} {title}", body, class_body="no-search")


def table(header: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    header = list(header)
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def toctree(pages: Iterable[str]) -> str:
    return fence("{toctree}", "\n".join(pages), hidden=" ")


def marked_code(code: str, other: str, **options: str) -> str:
    """`code`, with the lines that `other` lacks highlighted."""
    lines = code.splitlines()
    steps = difflib.SequenceMatcher(None, lines, other.splitlines()).get_opcodes()
    changed = [i for tag, start, end, _, _ in steps if tag != "equal" for i in range(start, end)]
    numbers = ",".join(str(i + 1) for i in changed if lines[i].strip())
    return fence("{code-block} python", code, emphasize_lines=numbers, **options)


def side_by_side(*columns: str) -> str:
    items = "\n\n".join(fence("{grid-item}", column) for column in columns)
    return fence("{grid} 1 1 2 2", items, gutter="2", padding="0")
