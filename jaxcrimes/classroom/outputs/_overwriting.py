"""Decides whose grade in Canvas or Moodle the sheet to import must leave as it is."""

from __future__ import annotations

import dataclasses
import re
from pathlib import Path

from jaxcrimes.classroom._gradebook import Gradebook
from jaxcrimes.classroom._groups import seem_to_be_groups
from jaxcrimes.classroom._results import Result
from jaxcrimes.classroom.intake import ClassList, Enrolled, number_in
from jaxcrimes.classroom.outputs._given import grades_given
from jaxcrimes.classroom.outputs._sheets import exported_grade, target_column

_TO_OVERRULE = (
    "The sheet to import leaves that as it is. To replace it, give a score with `--marks`."
)
_NOT_GRADES = {
    "EX": "Canvas has them as excused (EX).",
    "N/A": "Canvas hides their grade (N/A): the assignment is not theirs, or is still anonymous.",
}
_USUAL_DECIMALS = 2


def without_overwriting(book: Gradebook, out: Path) -> Gradebook:
    """The gradebook, with `is_withheld` and a remark for each student whose grade must stay.

    The sheets that are in `out` tell our own earlier grades from those entered by hand.
    """
    roster = book.policy.roster
    column = target_column(book.policy, book.assignment.course.title)
    given = grades_given(out, book.policy, column) if roster else {}
    doubtful = _doubtful_numbers(book)
    results = []
    for index, result in enumerate(book.results):
        remark = ""
        if index in doubtful:
            remark = (
                "The number on this folder may be a group's, so moodle.csv has no grade for it. "
                "Give the assignment's grading worksheet as `--roster`."
            )
        elif roster and result.enrolled:
            grade = exported_grade(roster, result.enrolled, column)
            ours = given.get(result.enrolled.person.id or "", set())
            remark = _why_it_stays(result, result.enrolled, roster, grade, ours)
        if remark and remark not in result.remarks:
            result = dataclasses.replace(
                result, is_withheld=True, remarks=(*result.remarks, remark)
            )
        results.append(result)
    return dataclasses.replace(book, results=results)


def _why_it_stays(
    result: Result, student: Enrolled, roster: ClassList, grade: str, ours: set[float]
) -> str:
    """Empty if the sheet may replace `grade`, which is the student's in the export."""
    row = roster.row_of(student)
    if row.get("gradecanbechanged").casefold() == "no":
        return (
            "Their grade is locked or overridden in Moodle's gradebook, so moodle.csv has none. "
            "To replace it, release it there and give a fresh worksheet as `--roster`."
        )
    if not grade or roster.has_scale or any(item.is_marked for item in result.items):
        return ""
    # Moodle rounds a grade to as many decimals as it shows of the maximum.
    decimals = re.search(r"(?<=[.,])\d+$", row.get("maximumgrade"))
    rounding = 0.5001 * 10 ** -(len(decimals[0]) if decimals else _USUAL_DECIMALS)
    number = number_in(grade)
    if number is not None and any(abs(number - earlier) < rounding for earlier in ours):
        return ""
    by_hand = f"{student.person.system} has the grade {grade}, which no sheet of ours gave them."
    return f"{_NOT_GRADES.get(grade.upper(), by_hand)} {_TO_OVERRULE}"


def _doubtful_numbers(book: Gradebook) -> set[int]:
    """With no worksheet, the rows from Moodle whose number may not be a participant's."""
    roster = book.policy.roster
    if roster and roster.header:
        return set()
    unknown = {
        index: result
        for index, result in enumerate(book.results)
        if result.person.system == "Moodle"
        and not (result.enrolled and result.enrolled.person.has_name)
    }
    if seem_to_be_groups([result.person for result in unknown.values()]):
        return set(unknown)
    return {i for i, r in unknown.items() if roster and r.person.has_name and not r.enrolled}
