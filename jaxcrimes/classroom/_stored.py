"""Writes results.json and reads it back. It holds all that an update needs."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass, field
from pathlib import Path

from jaxcrimes.classroom._gradebook import Gradebook, Policy
from jaxcrimes.classroom._merging import Scores
from jaxcrimes.classroom._people import Person, System
from jaxcrimes.classroom._results import UNGRADED, Item, Result
from jaxcrimes.course import Course, Kata
from jaxcrimes.errors import UsageError, UserError
from jaxcrimes.records import FORMAT, Verdict, from_json, to_json

RESULTS = "results.json"


def results_json(book: Gradebook, pages: list[str], seed: int, sandboxed: bool) -> bytes:
    students = [
        {
            "name": result.person.name,
            "id": result.person.id,
            "late": result.late,
            "score": result.score,
            "max_score": book.assignment.max_score,
            "late_penalty": result.late_penalty,
            "comment": result.comment,
            "review": result.review,
            "feedback": page,
            "handed_in": result.handed_in,
            "system": result.person.system,
            "problems": result.problems,
            "doubts": result.doubts,
            "katas": list(map(_item_json, result.items)),
        }
        for result, page in zip(book.results, pages, strict=True)
    ]
    course = book.assignment.course
    head = {"format": FORMAT, "seed": seed, "sandboxed": sandboxed}
    pack = {"course": course.name, "version": course.version}
    document = head | pack | {"students": students, "policy": to_json(book.policy)}
    return f"{json.dumps(document, indent=2)}\n".encode()


def _item_json(item: Item) -> dict[str, object]:
    blank = Verdict(item.kata.id, item.file, "error", 0, item.kata.points, (), (), (item.failure,))
    return to_json(item.verdict or blank) | {
        "status": item.status,
        "score": item.score,
        "grader_score": item.verdict and item.verdict.score,
        "comment": item.mark.comment if item.mark else "",
        "late": item.late,
        "flags": item.flags,
        "answer_digest": item.answer_digest,
        "kata_digest": item.kata_digest,
        "replaced": item.replaced,
    }


@dataclass(frozen=True)
class _StoredItem:
    """What is stored beside a verdict's own keys. The first release stored none of the defaults."""

    id: str
    file: str
    status: str
    score: float | None
    notes: tuple[str, ...]
    late: bool | None = None
    flags: tuple[str, ...] = ()
    answer_digest: str = ""
    kata_digest: str = ""
    replaced: tuple[str, ...] = ()
    verdict: Verdict | None = None


@dataclass(frozen=True)
class _StoredStudent:
    name: str
    id: str | None
    late: bool | None
    score: float | None
    review: tuple[str, ...]
    katas: tuple[_StoredItem, ...]
    handed_in: bool = True
    system: System | None = None
    problems: tuple[str, ...] = ()
    doubts: tuple[str, ...] = ()


@dataclass(frozen=True)
class EarlierResults:
    seed: int
    students: tuple[_StoredStudent, ...]
    sandboxed: bool = False
    course: str | None = None
    policy: Policy = field(default_factory=Policy)
    has_canvas_sheet: bool = False

    @classmethod
    def read(cls, out: Path) -> EarlierResults | None:
        """None if there are none, and ValueError if they are damaged."""
        if not (path := out / RESULTS).exists():
            return None
        try:
            document = json.loads(path.read_bytes())
            if document["format"] > FORMAT:
                cause = f"{path} was written by a newer jaxcrimes."
                raise UserError(cause, "Upgrade, or give `--out` a new folder.")
            for item in (item for student in document["students"] for item in student["katas"]):
                item["verdict"] = None if item["status"] == UNGRADED else dict(item)
        except (LookupError, TypeError) as error:
            raise ValueError(f"it lacks {error}") from None
        return from_json(cls, document | {"has_canvas_sheet": (out / "canvas.csv").exists()})

    @property
    def scores(self) -> list[Scores]:
        return [
            Scores(self._person(s), {item.id: item.score for item in s.katas}, s.score, s.handed_in)
            for s in self.students
        ]

    def answer_digests(self) -> dict[tuple[Person, str], str]:
        return {(self._person(s), i.id): i.answer_digest for s in self.students for i in s.katas}

    def katas(self, course: Course) -> tuple[Kata, ...]:
        """Those that were set. UsageError if these results are of another pack."""
        by_id = {kata.id: kata for kata in course.katas}
        items = [item for student in self.students for item in student.katas]
        advice = "Give the same `--course` as before, or leave out `--update`."
        if self.course not in (None, course.name):
            cause = f"The earlier results are of the pack {self.course}, not {course.name}."
            raise UsageError(cause, advice)
        for item in items:
            # The first release did not record the pack, but its first check names the function.
            checks = item.verdict.checks if item.verdict and self.course is None else ()
            kata = by_id.get(item.id)
            if kata is None or (checks and f"`{kata.function}`" not in checks[0].name):
                cause = f"The earlier results have a kata {item.id} that {course.name} does not."
                raise UsageError(cause, advice)
        return tuple(by_id[id] for id in dict.fromkeys(item.id for item in items))

    def results(self, course: Course) -> list[Result]:
        """Of those who handed something in. Their scores have yet to be worked out again."""
        katas = {kata.id: kata for kata in self.katas(course)}
        return [self._result(student, katas) for student in self.students if student.handed_in]

    def _person(self, student: _StoredStudent) -> Person:
        has_real_id = student.id and not student.name.startswith("anon_")
        guess: System = "Canvas" if self.has_canvas_sheet else "Moodle"
        return Person(
            student.name, student.id, student.system or (guess if has_real_id else "plain")
        )

    def _result(self, student: _StoredStudent, katas: dict[str, Kata]) -> Result:
        person, problems = self._person(student), student.problems
        flags = {item.id: item.flags for item in student.katas}
        lateness = {item.id: item.late for item in student.katas}
        if student.system is None:
            # The first release stored only the review list, and "not late" where it did not know.
            is_known = student.late or person.system == "Canvas" or person.name.startswith("anon_")
            lateness = dict.fromkeys(lateness, student.late if is_known else None)
            for reason in student.review:
                if match := re.fullmatch(r"Kata ([\w, ]+): (.*)", reason, re.DOTALL):
                    flags |= {id: (*flags.get(id, ()), match[2]) for id in match[1].split(", ")}
                else:
                    problems += (reason,)
        items = tuple(
            Item(
                katas[item.id],
                item.file,
                item.verdict,
                "" if item.verdict else " ".join(item.notes),
                flags[item.id],
                lateness[item.id],
                item.answer_digest,
                item.kata_digest,
                item.replaced,
            )
            for item in student.katas
        )
        return Result(person, items, problems, student.doubts)
