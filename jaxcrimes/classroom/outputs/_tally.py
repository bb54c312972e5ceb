"""The figures of a class, for the report and the terminal."""

from __future__ import annotations

import math
import statistics
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from jaxcrimes.classroom._results import Assignment, Result
from jaxcrimes.crimes import CRIMES

_MOST_BINS = 11
_MOST_LINES = 12
_HEADINGS = {crime.slug: crime.heading for crime in CRIMES}


@dataclass(frozen=True)
class StuckLine:
    """`cause` is a crime's heading, or the check that failed."""

    kata: str
    text: str
    cause: str


class Tally:
    def __init__(self, assignment: Assignment, rows: Sequence[Result] = ()) -> None:
        self.assignment, self.rows = assignment, rows
        self._crimes: Counter[str] = Counter()
        self._lines: Counter[StuckLine] = Counter()
        for result in rows:
            self._count(result)

    def _count(self, result: Result) -> None:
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
    def scores(self) -> list[float]:
        """None while parts are unmarked: the totals so far are no sample of the class."""
        return [] if self.unmarked else [row.score for row in self.rows if row.score is not None]

    @property
    def unmarked(self) -> int:
        """How many students' totals wait for a mark by hand."""
        return sum(bool(row.unmarked) for row in self.rows)

    @property
    def median(self) -> float | None:
        return statistics.median(self.scores) if self.scores else None

    @property
    def to_review(self) -> list[Result]:
        """Those who handed in nothing come last."""
        return sorted((row for row in self.rows if row.review), key=lambda row: not row.handed_in)

    @property
    def ungraded(self) -> int:
        return sum(item.score is None for row in self.rows for item in row.items)

    @property
    def unknown_lateness(self) -> int:
        return sum(row.handed_in and row.late is None for row in self.rows)

    def distribution(self) -> list[tuple[str, int]]:
        """Each range of scores, and how many students are in it."""
        top, scores = self.assignment.max_score, self.scores
        points = [*(kata.points for kata in self.assignment.katas), top, *scores]
        if any(value != int(value) for value in points):
            counts = Counter(int(round(10 * score / top, 6)) for score in scores)
            labels = (f"{n * top / 10:.4g} to under {(n + 1) * top / 10:.4g}" for n in range(10))
            return [(label, counts[n]) for n, label in enumerate([*labels, str(top)])]
        unit, top = math.gcd(*map(int, points)), int(top)
        width = unit * math.ceil((top // unit + 1) / _MOST_BINS)
        counts = Counter(int(score) // width for score in scores)
        ranges = [(low, min(low + width - unit, top)) for low in range(0, top + 1, width)]
        return [
            (str(low) if low == high else f"{low} to {high}", counts[low // width])
            for low, high in ranges
        ]

    def statuses(self) -> list[Counter[str]]:
        """For each kata, how many students have each status."""
        katas = range(len(self.assignment.katas))
        return [Counter(row.items[index].status for row in self.rows) for index in katas]

    def crimes(self) -> list[tuple[str, int]]:
        """Each crime's heading, and how many students it stopped."""
        return self._crimes.most_common()

    def lines(self) -> list[tuple[StuckLine, int]]:
        return self._lines.most_common(_MOST_LINES)
