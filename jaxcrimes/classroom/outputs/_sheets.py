"""The marks, for a spreadsheet and for Canvas's gradebook."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterable, Sequence

from jaxcrimes.classroom._results import UNGRADED
from jaxcrimes.classroom.outputs._tally import Tally
from jaxcrimes.render import printable

# Where Excel's separator is a semicolon, a new cell starts after one, quoted or not.
_FORMULA = re.compile(r"""(^|;)(?=[\s"]*[-=+@\uff0d\uff1d\uff0b\uff20])""")


def grades_sheet(tally: Tally) -> bytes:
    katas, top = tally.assignment.katas, tally.assignment.max_score
    header = ["name", "id", "late", *(f"kata {kata.id}" for kata in katas)]
    rows = (
        [
            row.name,
            row.id or "",
            "yes" if row.late else "no",
            *(UNGRADED if mark.score is None else mark.score for mark in row.marks),
            UNGRADED if row.score is None else row.score,
            top,
            " ".join(row.review)[:2000],
        ]
        for row in tally.rows
    )
    # Without the byte-order mark, Excel reads UTF-8 as the local code page.
    return _csv([[*header, "score", "max_score", "review"], *rows]).encode("utf-8-sig")


def canvas_sheet(tally: Tally) -> bytes:
    """Canvas matches a row by its ID. A student who is not fully graded gets a blank."""
    title, top = tally.assignment.course.title, tally.assignment.max_score
    header = ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", title]
    rows = (
        [row.name, row.id or "", "", "", "", "" if row.score is None else row.score]
        for row in tally.rows
        if row.is_in_canvas
    )
    return _csv([header, ["Points Possible", "", "", "", "", top], *rows]).encode()


def _csv(rows: Iterable[Sequence[object]]) -> str:
    sheet = io.StringIO()
    csv.writer(sheet).writerows([_as_text(c) if isinstance(c, str) else c for c in r] for r in rows)
    return sheet.getvalue()


def _as_text(cell: str) -> str:
    return _FORMULA.sub(r"\1'", " ".join(printable(cell).split()))
