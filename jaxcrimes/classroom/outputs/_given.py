"""Reads back the grades that our sheets to import have given, in the last run and before it."""

from __future__ import annotations

import contextlib
import json
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from jaxcrimes.classroom.intake import CanvasColumn, number_in, read_roster, read_tables
from jaxcrimes.classroom.ledger import Policy
from jaxcrimes.classroom.outputs._sheets import scaled
from jaxcrimes.errors import UserError

# A student's id, their grade, and what the sheet says that it is out of.
_Grades = Iterator[tuple[str, float | None, float | None]]


def grades_given(out: Path, policy: Policy, column: CanvasColumn | None) -> dict[str, set[float]]:
    """For each id in Canvas or Moodle, every grade that we gave for this assignment."""
    given = defaultdict(set)
    for folder in [out, *out.glob("earlier/run.*")]:
        totals = _totals(folder)
        # The grades of a sheet that cannot be read count as entered by hand, which is safe.
        with contextlib.suppress(UserError, OSError):
            grades = _in_canvas(folder, policy, column) if column else _in_moodle(folder)
            for id, grade, most in grades:
                # One that was typed into the sheet afterwards is the instructor's, not ours.
                scales = (most, policy.out_of, None)
                ours = [scaled(*total, scale) for total in totals[id] for scale in scales]
                if grade is not None and (grade in ours or not ours):
                    given[id].add(grade)
    return given


def _totals(folder: Path) -> defaultdict[str, list[tuple[float | None, float]]]:
    """For each id, the score and the maximum in the results that the sheets were made from."""
    totals = defaultdict(list)
    with contextlib.suppress(OSError, ValueError, LookupError, TypeError):
        for student in json.loads((folder / "results.json").read_bytes())["students"]:
            totals[student["id"]].append((student["score"], student["max_score"]))
    return totals


def _in_moodle(folder: Path) -> _Grades:
    sheet = read_roster(folder / "moodle.csv")
    for student in sheet.students:
        row = sheet.row_of(student)
        yield (
            student.person.id or "",
            number_in(row.get("grade")),
            number_in(row.get("maximumgrade")),
        )


def _in_canvas(folder: Path, policy: Policy, column: CanvasColumn) -> _Grades:
    """A sheet that was for another of the gradebook's assignments gives nothing."""
    (table,) = read_tables(folder / "canvas.csv", lambda keys: "id" in keys, "an `ID` column")
    named = policy.roster.columns_named(table.header[-1]) if policy.roster else []
    if column in named or not named:
        most = next((number_in(row.cells[-1]) for row in table.rows if not row.get("id")), None)
        yield from ((row.get("id"), number_in(row.cells[-1]), most) for row in table.rows)
