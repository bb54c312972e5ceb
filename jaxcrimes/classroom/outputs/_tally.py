"""What is kept of each result once its page is written: enough for the sheets and the report."""

from __future__ import annotations

import math
import statistics
from collections import Counter
from dataclasses import dataclass

from jaxcrimes.classroom._results import Assignment, Result
from jaxcrimes.crimes import CRIMES

_MOST_BINS = 11
_MOST_LINES = 12
_HEADINGS = {crime.slug: crime.heading for crime in CRIMES}


@dataclass(frozen=True)
class Mark:
    status: str
    score: int | None
    file: str


@dataclass(frozen=True)
class Row:
    name: str
    id: str | None
    late: bool
    is_in_canvas: bool
    score: int | None
    marks: tuple[Mark, ...]
    review: tuple[str, ...]
    feedback: str


@dataclass(frozen=True)
class StuckLine:
    """`cause` is a crime's heading, or the check that failed."""

    kata: str
    text: str
    cause: str


class Tally:
    def __init__(self, assignment: Assignment) -> None:
        self.assignment = assignment
        self.rows: list[Row] = []
        self._crimes: Counter[str] = Counter()
        self._lines: Counter[StuckLine] = Counter()

    def add(self, result: Result, is_in_canvas: bool, feedback: str) -> None:
        marks = tuple(Mark(item.status, item.score, item.file) for item in result.items)
        who = result.name, result.id, result.late, is_in_canvas
        review = tuple(reason[:1000] for reason in result.review)
        self.rows.append(Row(*who, result.score, marks, review, feedback))
        crimes = set()
        for verdict in (item.verdict for item in result.items):
            if verdict is None or (check := verdict.failed_check) is None:
                continue
            excerpt, cause = check.excerpt, f"Fails: {check.name}"
            if verdict.findings and verdict.findings[0].crime in _HEADINGS:
                excerpt, cause = verdict.findings[0].excerpt, _HEADINGS[verdict.findings[0].crime]
                crimes.add(cause)
            if excerpt and (text := " ".join(excerpt.text.partition("  #")[0].split())[:200]):
                self._lines[StuckLine(verdict.id, text, cause)] += 1
        self._crimes.update(sorted(crimes))

    @property
    def scores(self) -> list[int]:
        return [row.score for row in self.rows if row.score is not None]

    @property
    def median(self) -> float | None:
        return statistics.median(self.scores) if self.scores else None

    @property
    def to_review(self) -> list[Row]:
        return [row for row in self.rows if row.review]

    @property
    def ungraded(self) -> int:
        return sum(mark.score is None for row in self.rows for mark in row.marks)

    def distribution(self) -> list[tuple[str, int]]:
        """Each range of scores, and how many students are in it."""
        top = self.assignment.max_score
        unit = math.gcd(*(kata.points for kata in self.assignment.katas))
        width = unit * math.ceil((top // unit + 1) / _MOST_BINS)
        counts = Counter(score // width for score in self.scores)
        ranges = [(low, min(low + width - unit, top)) for low in range(0, top + 1, width)]
        return [
            (str(low) if low == high else f"{low} to {high}", counts[low // width])
            for low, high in ranges
        ]

    def statuses(self) -> list[Counter[str]]:
        """For each kata, how many students have each status."""
        katas = range(len(self.assignment.katas))
        return [Counter(row.marks[index].status for row in self.rows) for index in katas]

    def crimes(self) -> list[tuple[str, int]]:
        """Each crime's heading, and how many students it stopped."""
        return self._crimes.most_common()

    def lines(self) -> list[tuple[StuckLine, int]]:
        return self._lines.most_common(_MOST_LINES)
