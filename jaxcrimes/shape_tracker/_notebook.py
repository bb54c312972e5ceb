"""The history and the failure as an HTML table."""

from __future__ import annotations

import html
import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from jaxcrimes.shape_tracker._text import printable, shape_list
from jaxcrimes.source import source_line

if TYPE_CHECKING:
    from jaxcrimes.shape_tracker._records import FailedOperation, Operation

_CELL = 'style="text-align:left;padding:0.2em 0.7em"'
# Translucent, so that it suits light and dark themes alike.
_FAILED = ' style="background:rgba(220,50,47,0.18)"'


def _escape(text: str) -> str:
    # Notebooks typeset what stands between two dollar signs.
    return html.escape(printable(text)).replace("$", "<span>$</span>")


def _prose(text: str) -> str:
    return re.sub("`([^`]*)`", r"<code>\1</code>", _escape(text))


def _place(file: str, line: int) -> str:
    return _escape(f"{Path(file).name}:{line}")


def _row(operation: Operation, output: str, style: str = "") -> str:
    cells = [
        _place(operation.file, operation.line),
        f"<code>{_escape(operation.source)}</code>",
        _escape(operation.primitive),
        _escape(shape_list(operation.inputs)),
        _escape(output),
    ]
    return f"<tr{style}>{''.join(f'<td {_CELL}>{cell}</td>' for cell in cells)}</tr>"


def table(history: Sequence[Operation], failure: FailedOperation | None) -> str:
    """One row for each operation, and under the failed one what is wrong with it."""
    titles = "".join(f"<th {_CELL}>{t}</th>" for t in ("Line", "Source", "Primitive", "In", "Out"))
    rows = [_row(operation, shape_list(operation.outputs, "?")) for operation in history]
    below = ""
    if failure is not None:
        rows.append(_row(failure, "failed", _FAILED))
        below = f"<p><b>Shape error:</b> {_prose(failure.message)}</p>"
        origins = "".join(
            f"<li>{_place(o.file, o.line)} <code>{_escape(source_line(o.file, o.line).strip())}"
            f"</code><br>{_prose(o.note)}</li>"
            for o in failure.origins
        )
        below += f"<ol>{origins}</ol>" if origins else ""
        if failure.suggestion:
            below += f"<p><b>Try:</b> {_prose(failure.suggestion)}</p>"
    return f"<table><thead><tr>{titles}</tr></thead><tbody>{''.join(rows)}</tbody></table>{below}"
