"""The pieces of a notebook's table. Every text that they are given stays text."""

from __future__ import annotations

import html
import re
from collections.abc import Iterable
from pathlib import Path

from jaxcrimes.shape_tracker.report._text import printable
from jaxcrimes.source import Origin, source_line

_CELL = 'style="text-align:left;padding:0.2em 0.7em"'
# Translucent, so that it suits light and dark themes alike.
_FAILED = ' style="background:rgba(220,50,47,0.18)"'


def _escape(text: str) -> str:
    # Notebooks typeset what stands between two dollar signs.
    return html.escape(printable(text)).replace("$", "<span>$</span>")


def _prose(text: str) -> str:
    return re.sub("`([^`]*)`", r"<code>\1</code>", "<br>".join(map(_escape, text.split("\n"))))


def _place(file: str, line: int) -> str:
    return _escape(f"{Path(file).name}:{line}")


def row(file: str, line: int, source: str, texts: Iterable[str], failed: bool) -> str:
    cells = [_place(file, line), f"<code>{_escape(source)}</code>", *map(_escape, texts)]
    return f"<tr{_FAILED * failed}>{''.join(f'<td {_CELL}>{cell}</td>' for cell in cells)}</tr>"


def table(rows: Iterable[str]) -> str:
    titles = "".join(f"<th {_CELL}>{t}</th>" for t in ("Line", "Source", "Primitive", "In", "Out"))
    return f"<table><thead><tr>{titles}</tr></thead><tbody>{''.join(rows)}</tbody></table>"


def paragraph(label: str, text: str | None) -> str:
    return f"<p><b>{label}:</b> {_prose(text)}</p>" if text else ""


def origin_list(origins: Iterable[Origin]) -> str:
    items = "".join(
        f"<li>{_place(o.file, o.line)} <code>{_escape(source_line(o.file, o.line).strip())}"
        f"</code><br>{_prose(o.note)}</li>"
        for o in origins
    )
    return items and f"<ol>{items}</ol>"
