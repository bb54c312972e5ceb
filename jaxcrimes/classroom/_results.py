"""What a class is set, and what comes of one student's work."""

from __future__ import annotations

import ast
import dataclasses
import hashlib
import json
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass

from jaxcrimes.bundled import bundled_folder
from jaxcrimes.classroom._people import Person
from jaxcrimes.classroom.intake import Enrolled, Mark
from jaxcrimes.course import Course, Kata
from jaxcrimes.records import Verdict, as_points

RESULTS, UNGRADED = "results.json", "ungraded"
_STALE_MARK = (
    "The answer has changed since you marked it. Your mark stands; to confirm it, change that "
    "row's comment."
)


@dataclass(frozen=True)
class Assignment:
    course: Course
    katas: tuple[Kata, ...]
    timeout: float

    @property
    def max_score(self) -> float:
        return as_points(sum(kata.points for kata in self.katas))


def is_built_in(course: Course) -> bool:
    return course.folder.resolve() == bundled_folder("katas").resolve()


def digest_of(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()


def answer_digest(source: str | None) -> str:
    return digest_of(source)[:16]


def kata_digest(kata: Kata, dump: Callable[[ast.AST], str] = ast.dump) -> str:
    """Changes with what decides a verdict. A score is worked out afresh from any verdict."""
    return dataclasses.replace(kata, points=1, weights={}).fingerprint_by(dump)[:16]


def is_digest_of(kata: Kata, digest: str) -> bool:
    """Whether `kata_digest` gave it, on this Python or on another."""

    def on_3_12(node: ast.AST) -> str:
        if sys.version_info >= (3, 13):
            return ast.dump(node, show_empty=True)
        return ast.dump(node)

    def on_3_11(node: ast.AST) -> str:
        return on_3_12(node).replace(", type_params=[]", "")

    def on_3_13(node: ast.AST) -> str:
        return re.sub(r", \w+=\[\]|\w+=\[\](, )?", "", on_3_12(node))

    return any(kata_digest(kata, dump) == digest for dump in (ast.dump, on_3_11, on_3_12, on_3_13))


def why_unjudged(verdict: Verdict) -> str:
    """Why the answer was never judged, or "" if it was. Such a verdict's 0 is no score."""
    return verdict.doubt.reason if verdict.doubt and not verdict.has_score else ""


@dataclass(frozen=True)
class Item:
    """One student's work on one kata. With a `failure`, which says why, it has no score.

    Attributes:
        flags: Reasons for a human look that the verdict does not show.
        late: What the download or the roster says, if either does.
        answer_digest, kata_digest: Those of what was graded; empty if they are not known.
        replaced: The digests of the answers that this one came after.
        mark: The instructor's own.
    """

    kata: Kata
    file: str
    verdict: Verdict | None
    failure: str = ""
    flags: tuple[str, ...] = ()
    late: bool | None = None
    answer_digest: str = ""
    kata_digest: str = ""
    replaced: tuple[str, ...] = ()
    mark: Mark | None = None

    @classmethod
    def not_handed_in(cls, kata: Kata) -> Item:
        verdict = Verdict(kata.id, kata.file_name, "missing", 0, kata.points, ())
        return cls(kata, kata.file_name, verdict, answer_digest=answer_digest(None))

    @property
    def status(self) -> str:
        return self.verdict.status if self.verdict and not self.failure else UNGRADED

    @property
    def lacks_something(self) -> bool:
        """Whether it has no score because the answer needs what this machine does not have."""
        verdict = self.verdict
        doubt, check = (verdict.doubt, verdict.failed_check) if verdict else (None, None)
        is_machine = doubt and doubt.kind == "machine" and check and check.key != "grader"
        return bool(is_machine and doubt and self.failure == doubt.reason)

    @property
    def is_marked(self) -> bool:
        return self.mark is not None and self.mark.score is not None

    @property
    def score(self) -> float | None:
        if self.mark and self.is_marked:
            return self.mark.score
        return self.grader_score

    @property
    def grader_score(self) -> float | None:
        return self.verdict.score if self.verdict and not self.failure else None

    @property
    def is_late(self) -> bool | None:
        return self.mark.late if self.mark and self.mark.late is not None else self.late

    def review(self, known: tuple[str, ...]) -> list[str]:
        """Why a person should look at it, less the problems that are `known` already."""
        if self.mark and self.is_marked:
            is_stale = self.mark.answer_digest not in ("", self.answer_digest)
            is_too_high = (self.score or 0) > self.kata.points
            return [_STALE_MARK] * is_stale + ["Your mark is more than it is worth."] * is_too_high
        reasons = list(self.flags)
        if self.verdict is None or self.failure:
            return [f"It could not be judged, so it has no score. {self.failure}", *reasons]
        if self.verdict.doubt:
            reasons.append(self.verdict.doubt.reason)
        elif self.status in ("error", "timeout") and (check := self.verdict.failed_check):
            is_known = any(problem in check.message for problem in known)
            reasons += [check.message.partition("\n")[0]] * (not is_known)
        return reasons


@dataclass(frozen=True)
class Result:
    """One row of the sheets.

    Attributes:
        problems: Sentences about the hand-in as a whole, which the student sees too.
        doubts: Sentences about whose hand-in it is.
        remarks: Reasons for a human look that each run works out afresh.
        handed_in: False for a student who is only in the roster.
        may_have_handed_in: Whether such a student's work could exist after all.
        is_withheld: Whether the sheet to import must leave this student's grade as it is.
        comment: The instructor's, on the whole submission.
        late_percent: What is taken off each late answer.
    """

    person: Person
    items: tuple[Item, ...]
    problems: tuple[str, ...] = ()
    doubts: tuple[str, ...] = ()
    remarks: tuple[str, ...] = ()
    handed_in: bool = True
    may_have_handed_in: bool = False
    is_withheld: bool = False
    enrolled: Enrolled | None = None
    comment: str = ""
    late_percent: float = 0

    @property
    def late(self) -> bool | None:
        answered = [item for item in self.items if item.status != "missing" or item.is_marked]
        answers = {item.is_late for item in answered or self.items}
        return True if True in answers else None if None in answers else False

    @property
    def late_penalty(self) -> float:
        late_points = sum(item.score or 0 for item in self.items if item.is_late)
        return as_points(late_points * self.late_percent / 100)

    @property
    def score(self) -> float | None:
        """None until every item has a score, so that no total is ever too low."""
        scores = [item.score for item in self.items]
        return None if None in scores else as_points(sum(filter(None, scores)) - self.late_penalty)

    @property
    def score_to_import(self) -> float | None:
        """A 0 that is in doubt must not replace a grade in Canvas or Moodle."""
        is_marked = any(item.is_marked for item in self.items)
        is_unsure = self.may_have_handed_in and not is_marked
        return None if is_unsure or self.is_withheld else self.score

    @property
    def comments(self) -> list[str]:
        marks = (item.mark for item in self.items)
        by_kata = [f"Kata {mark.kata}: {mark.comment}" for mark in marks if mark and mark.comment]
        return [*filter(None, [self.comment]), *by_kata]

    @property
    def review(self) -> list[str]:
        """Why a person should look at this submission. A mark of their own settles its answer."""
        katas_by_reason: dict[str, list[str]] = {}
        for item in self.items:
            for reason in dict.fromkeys(item.review(self.problems)):
                katas_by_reason.setdefault(reason, []).append(item.kata.id)
        by_kata = [f"Kata {', '.join(ids)}: {reason}" for reason, ids in katas_by_reason.items()]
        problems = () if all(item.is_marked for item in self.items) else self.problems
        return [*self.doubts, *problems, *self.remarks, *by_kata]
