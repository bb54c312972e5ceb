"""Reads the instructor's own scores and comments."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from jaxcrimes.classroom._people import Person
from jaxcrimes.classroom.intake._roster import (
    PERSON_KEYS,
    names_people,
    number_in,
    only_lists_people,
    person_in,
)
from jaxcrimes.classroom.intake._table import Row, Table, heading_key, read_tables
from jaxcrimes.classroom.intake._times import TIME_KEYS, times_in
from jaxcrimes.course import Course, Kata, Written
from jaxcrimes.errors import UsageError, UserError
from jaxcrimes.records import as_points

_SCORES = ("score", "mark", "points", "grade")
_COMMENTS = ("comment", "comments", "feedback")
_NOT_SCORES = (*PERSON_KEYS, *_COMMENTS, *TIME_KEYS, "kata", "late", "part", "outof")
_KATA_KEY = r"katac?\d+[a-z]?"


@dataclass(frozen=True)
class Mark:
    """What the instructor says of one answer or, with no `kata`, of a whole submission.

    Attributes:
        score: Replaces the grader's.
        late: Replaces what the download says.
        file: The sheet that it came from, as a path from the output folder.
        answer_digest: That of the answer that the score was given for.
        part: The name of the kata's written part that it is about, in place of its code.
        submitted, extension: As `times_in` gives them.
    """

    person: Person
    kata: str
    score: float | None = None
    comment: str = ""
    late: bool | None = None
    file: str = ""
    answer_digest: str = ""
    part: str = ""
    submitted: str = ""
    extension: str = ""

    @property
    def about(self) -> tuple[str, str]:
        return self.kata, self.part

    @property
    def has_only_times(self) -> bool:
        return self.score is None and not self.comment and self.late is None

    @property
    def says(self) -> object:
        return self.score, self.comment, self.late, self.submitted, self.extension


def read_marks(path: Path, course: Course, katas: Sequence[Kata]) -> list[tuple[Row, Mark]]:
    """Each mark with its row. A score needs no kata when `katas`, those set, are only one."""
    return [pair for table in read_marks_tables(path) for pair in _marks_in(table, course, katas)]


def read_marks_tables(path: Path) -> list[Table]:
    def is_header(keys: set[str]) -> bool:
        return names_people(keys) and bool(keys & {*_SCORES, *_COMMENTS, *TIME_KEYS, "late"})

    wanted = "the columns `name` or `id`, `kata`, `score` and `comment`"
    return read_tables(path, is_header, wanted, only_lists_people)


def _marks_in(table: Table, course: Course, katas: Sequence[Kata]) -> list[tuple[Row, Mark]]:
    has_scores = any(key in _SCORES for key in table.keys)
    for heading, key in zip(table.header, table.keys, strict=True):
        # Scores under a heading that is not understood would be dropped without a word.
        has_numbers = key not in _NOT_SCORES and any(number_in(r.get(key)) for r in table.rows)
        if re.fullmatch(_KATA_KEY, key) or (has_numbers and not has_scores):
            advice = "Give `--marks` a row for each mark, with the columns `kata` and `score`."
            raise UserError(f"{table.place} seems to have scores under `{heading}`.", advice)
    for meaning in (_SCORES, ("kata",), ("part",), ("name",), ("id",)):
        if sum(key in meaning for key in table.keys) > 1:
            raise UserError(
                f"{table.place} has two columns for the {meaning[0]}.", "Keep one of them."
            )
    # A workbook may have a tab for each kata, in place of the column.
    is_for_one_kata = "kata" not in table.keys and re.fullmatch(_KATA_KEY, heading_key(table.tab))
    marks = []
    for row in table.rows:
        score, comment, late = row.get(*_SCORES), row.get(*_COMMENTS), row.yes_or_no("late")
        times = times_in(row)
        if not (score or comment or any(times)) and late is None:
            continue
        if (person := person_in(row)) is None:
            raise row.mistake("it names no student", "Fill in the `name` or the `id`.")
        word = table.tab.strip() if is_for_one_kata else row.get("kata")
        kata = _kata(row, word, course) or (katas[0] if score and len(katas) == 1 else None)
        part = None
        if name := row.get("part"):
            kata, part = _part(row, name, [kata] if kata else katas)
        if score and kata is None:
            raise row.mistake("the score is for no kata", "Fill in the `kata`, such as `3b`.")
        points = _points(row, score, kata, part) if kata and score else None
        # The sheet to fill in says which answer the report showed.
        version = row.get("version").casefold().removeprefix("v") if part else ""
        mark = Mark(person, kata.id if kata else "", points, comment, late, "", version)
        marks.append(
            (
                row,
                replace(
                    mark, part=part.name if part else "", submitted=times[0], extension=times[1]
                ),
            )
        )
    return marks


def _kata(row: Row, word: str, course: Course) -> Kata | None:
    word = re.sub(r"^kata[\s_-]*|[.,]0+$|\.py$", "", word, flags=re.IGNORECASE)
    try:
        return course.kata(word) if word else None
    except UsageError as error:
        raise row.mistake(f"there is no kata `{word}`", error.next_step) from None


def _part(row: Row, name: str, katas: Sequence[Kata]) -> tuple[Kata, Written]:
    parts, key = [(kata, part) for kata in katas for part in kata.written], heading_key(name)
    found = [pair for pair in parts if pair[1].name.casefold() == name.casefold()]
    found = found or [(k, p) for k, p in parts if key in map(heading_key, (p.name, p.title))]
    if len(found) > 1:
        raise row.mistake(f"several written parts are called `{name}`", "Fill in the `kata`.")
    if not found:
        names = "".join(f"`{part.name}`, " for _, part in parts)
        advice = f"Write {names}{'or ' * bool(names)}nothing there for the kata's code."
        raise row.mistake(f"there is no written part `{name}`", advice)
    return found[0]


def _points(row: Row, text: str, kata: Kata, written: Written | None) -> float:
    """From `7.5`, `7,5`, `75%` or `7.5/10`."""
    part, slash, whole = text.removesuffix("%").partition("/")
    number, most = number_in(part), (written or kata).points
    out_of = 100 if text.endswith("%") else number_in(whole) if slash else most
    advice = f"Write a number from 0 to {most:g}."
    if number is None or not out_of:
        raise row.mistake(f"the score `{text}` is not a number of points", advice)
    if number > out_of:
        what = f"`{written.name}`" if written else f"kata {kata.id}"
        raise row.mistake(f"the score `{text}` is more than {what} is worth", advice)
    return as_points(number * most / out_of)
