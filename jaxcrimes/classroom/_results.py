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
from jaxcrimes.classroom.intake import Enrolled, Mark, Writing
from jaxcrimes.course import Course, Kata, Written
from jaxcrimes.records import Verdict, as_points

RESULTS, UNGRADED = "results.json", "ungraded"
_STALE_MARK = (
    "The answer has changed since you marked it. Your mark stands; to confirm it, change that "
    "row's comment{}."
)


@dataclass(frozen=True)
class Assignment:
    course: Course
    katas: tuple[Kata, ...]
    timeout: float

    @property
    def written(self) -> list[tuple[Kata, Written]]:
        return [(kata, part) for kata in self.katas for part in kata.written]

    @property
    def code_points(self) -> float:
        return as_points(sum(kata.points for kata in self.katas))

    @property
    def max_score(self) -> float:
        return as_points(self.code_points + sum(part.points for _, part in self.written))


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
class Stamp:
    """What is known of when a submission came. With no `time`, it is not before `after`."""

    late: bool | None = None
    time: str = ""
    after: str = ""


@dataclass(frozen=True)
class Scored:
    """What a kata's code and a written part have in common.

    Attributes:
        late: What the download, the roster or the due time says, if any does.
        answer_digest: That of the work; empty if it is not known.
        stamps: One for each time that this same work came, if there is a due time.
        mark: The instructor's own.
        submitted, days_late, late_percent: What the due time makes of it, and what it loses.
        needs_a_time: Whether it is late, and its penalty cannot be known without its time.
    """

    kata: Kata
    _: dataclasses.KW_ONLY
    late: bool | None = None
    answer_digest: str = ""
    stamps: tuple[Stamp, ...] = ()
    mark: Mark | None = None
    submitted: str = ""
    days_late: int = 0
    late_percent: float = 0
    needs_a_time: bool = False

    @property
    def about(self) -> tuple[str, str]:
        """What a mark for it is about."""
        return self.kata.id, ""

    @property
    def label(self) -> str:
        return " ".join(self.about).strip()

    @property
    def points(self) -> float:
        return self.kata.points

    @property
    def grader_score(self) -> float | None:
        return None

    @property
    def is_marked(self) -> bool:
        return self.mark is not None and self.mark.score is not None

    @property
    def score(self) -> float | None:
        if self.mark and self.is_marked:
            return self.mark.score
        return self.grader_score

    @property
    def is_late(self) -> bool | None:
        return self.mark.late if self.mark and self.mark.late is not None else self.late

    def review(self, known: tuple[str, ...]) -> list[str]:
        """Why a person should look at it, less the problems that are `known` already."""
        if not (self.mark and self.is_marked):
            return []
        is_stale = self.mark.answer_digest not in ("", self.answer_digest)
        stale = _STALE_MARK.format(" and empty its `version`" * bool(self.mark.part))
        is_too_high = (self.score or 0) > self.points
        return [stale] * is_stale + ["Your mark is more than it is worth."] * is_too_high


@dataclass(frozen=True)
class Part(Scored):
    """One student's work on a written part. Only one who handed in nothing needs no mark."""

    written: Written
    writing: Writing = dataclasses.field(default_factory=Writing)
    handed_in: bool = True

    @property
    def about(self) -> tuple[str, str]:
        return self.kata.id, self.written.name

    @property
    def points(self) -> float:
        return self.written.points

    @property
    def grader_score(self) -> float | None:
        return None if self.handed_in else 0


@dataclass(frozen=True)
class Item(Scored):
    """One student's work on one kata. With a `failure`, which says why, it has no score.

    Attributes:
        flags: Reasons for a human look that the verdict does not show.
        kata_digest: That of what was graded; empty if it is not known.
        replaced: The digests of the answers that this one came after.
    """

    file: str
    verdict: Verdict | None
    failure: str = ""
    flags: tuple[str, ...] = ()
    kata_digest: str = ""
    replaced: tuple[str, ...] = ()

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
    def grader_score(self) -> float | None:
        return self.verdict.score if self.verdict and not self.failure else None

    def review(self, known: tuple[str, ...]) -> list[str]:
        if self.is_marked:
            return super().review(known)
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
        group: The name of the group whose work it is.
        uploader, attachment: As Canvas or Moodle last named the submission.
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
    parts: tuple[Part, ...] = ()
    group: str = ""
    uploader: Person | None = None
    attachment: int | None = None

    @property
    def works(self) -> tuple[Scored, ...]:
        return (*self.items, *self.parts)

    @property
    def unmarked(self) -> int:
        return sum(part.score is None for part in self.parts)

    @property
    def days_late(self) -> int:
        return max((work.days_late for work in self._answered), default=0)

    @property
    def submitted(self) -> str:
        return max((work.submitted for work in self._answered), default="")

    @property
    def _answered(self) -> list[Scored]:
        answered = [item for item in self.items if item.status != "missing" or item.is_marked]
        return [*(answered or self.items), *(p for p in self.parts if p.writing.answers or p.score)]

    @property
    def late(self) -> bool | None:
        answers = {work.is_late for work in self._answered}
        return True if True in answers else None if None in answers else False

    @property
    def late_penalty(self) -> float:
        return as_points(sum((work.score or 0) * work.late_percent / 100 for work in self.works))

    @property
    def score(self) -> float | None:
        """None until every item and part has a score, so that no total is ever too low."""
        scores = [work.score for work in self.works]
        return None if None in scores else as_points(sum(filter(None, scores)) - self.late_penalty)

    @property
    def score_to_import(self) -> float | None:
        """A 0 that is in doubt must not replace a grade in Canvas or Moodle."""
        is_marked = any(item.is_marked for item in self.items)
        is_unsure = self.may_have_handed_in and not is_marked
        return None if is_unsure or self.is_withheld else self.score

    @property
    def comments(self) -> list[str]:
        said = [(work.label, work.mark.comment) for work in self.works if work.mark]
        by_kata = [f"Kata {label}: {comment}" for label, comment in said if comment]
        return [*filter(None, [self.comment]), *by_kata]

    @property
    def review(self) -> list[str]:
        """Why a person should look at this submission. A mark of their own settles its answer."""
        katas_by_reason: dict[str, list[str]] = {}
        for work in self.works:
            for reason in dict.fromkeys(work.review(self.problems)):
                katas_by_reason.setdefault(reason, []).append(work.label)
        by_kata = [f"Kata {', '.join(ids)}: {reason}" for reason, ids in katas_by_reason.items()]
        problems = () if all(item.is_marked for item in self.items) else self.problems
        return [*self.doubts, *problems, *self.remarks, *by_kata]
