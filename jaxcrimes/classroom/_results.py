"""What a class is set, and what comes of one student's work."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from jaxcrimes.course import Course, Kata
from jaxcrimes.records import Verdict, to_json

UNGRADED = "ungraded"
_NOT_FOR_THE_JUDGE = ("fixed", "attempts", "__pycache__", ".")


@dataclass(frozen=True)
class Assignment:
    course: Course
    katas: tuple[Kata, ...]
    timeout: float

    @property
    def max_score(self) -> int:
        return sum(kata.points for kata in self.katas)

    def files_of(self, kata: Kata) -> list[Path]:
        """What judging a kata can need: its folder and the pack's loose files, less the answers."""
        loose = [path for path in self.course.folder.iterdir() if path.suffix == ".py"]
        paths = sorted([*kata.folder.iterdir(), *loose])
        return [path for path in paths if not path.name.startswith(_NOT_FOR_THE_JUDGE)]


@dataclass(frozen=True)
class Item:
    """One student's work on one kata. If the grader failed, there is a `failure` and no verdict."""

    kata: Kata
    file: str
    verdict: Verdict | None
    failure: str = ""
    ambiguity: str = ""

    @property
    def status(self) -> str:
        return self.verdict.status if self.verdict else UNGRADED

    @property
    def score(self) -> int | None:
        return self.verdict.score if self.verdict else None

    def as_json(self) -> dict[str, Any]:
        blank = Verdict(
            self.kata.id, self.file, "error", 0, self.kata.points, (), (), (self.failure,)
        )
        return to_json(self.verdict or blank) | {"status": self.status, "score": self.score}


@dataclass(frozen=True)
class Result:
    """`problems` are sentences about the hand-in as a whole."""

    name: str
    id: str | None
    late: bool
    items: tuple[Item, ...]
    problems: tuple[str, ...]

    @property
    def score(self) -> int | None:
        """None until every item has been graded, so that no total is ever too low."""
        scores = [item.score for item in self.items]
        return None if None in scores else sum(filter(None, scores))

    @property
    def review(self) -> list[str]:
        """Why a person should look at this submission."""
        katas_by_reason: dict[str, list[str]] = {}
        for item in self.items:
            reasons = [item.ambiguity]
            if item.verdict is None:
                reasons.append(f"The grader failed, so there is no score. {item.failure}")
            elif item.status in ("error", "timeout") and (check := item.verdict.failed_check):
                is_known = any(problem in check.message for problem in self.problems)
                reasons.append("" if is_known else check.message.partition("\n")[0])
            for reason in filter(None, reasons):
                katas_by_reason.setdefault(reason, []).append(item.kata.id)
        by_kata = [f"Kata {', '.join(ids)}: {reason}" for reason, ids in katas_by_reason.items()]
        return [*self.problems, *by_kata]
