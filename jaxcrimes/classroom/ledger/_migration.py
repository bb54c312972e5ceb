"""Makes a ledger for a folder that has only results.json, as those of 0.1.0 do."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace
from pathlib import Path

from jaxcrimes.classroom._people import Person, System
from jaxcrimes.classroom._results import RESULTS, UNGRADED, kata_digest, why_unjudged
from jaxcrimes.classroom.ledger._ledger import Ledger
from jaxcrimes.classroom.ledger._records import Arrival, History, OldAnswer, Pack, Policy, Settings
from jaxcrimes.classroom.ledger._storage import stored_object
from jaxcrimes.course import Course
from jaxcrimes.records import Verdict, from_json


@dataclass(frozen=True)
class _Item:
    """What is stored beside a verdict's own keys. The first format had none of the defaults."""

    id: str
    file: str
    notes: tuple[str, ...]
    late: bool | None = None
    flags: tuple[str, ...] = ()
    answer_digest: str = ""
    kata_digest: str = ""
    replaced: tuple[str, ...] = ()
    verdict: Verdict | None = None


@dataclass(frozen=True)
class _Student:
    name: str
    id: str | None
    late: bool | None
    review: tuple[str, ...]
    katas: tuple[_Item, ...]
    handed_in: bool = True
    system: System | None = None
    problems: tuple[str, ...] = ()
    doubts: tuple[str, ...] = ()


@dataclass(frozen=True)
class _Results:
    seed: int
    students: tuple[_Student, ...]
    course: str | None = None
    policy: Policy = field(default_factory=Policy)


def migrated(out: Path, course: Course) -> Ledger | None:
    """None if there are no results, and ValueError if they are damaged."""
    if not (out / RESULTS).exists():
        return None
    document = stored_object(out / RESULTS)
    try:
        for item in (item for student in document["students"] for item in student["katas"]):
            item["verdict"] = None if item["status"] == UNGRADED else dict(item)
    except (LookupError, TypeError) as error:
        raise ValueError(f"it lacks {error}") from None
    results = from_json(_Results, document)
    items = [item for student in results.students for item in student.katas]
    ids = tuple(dict.fromkeys(item.id for item in items))
    system: System = "Canvas" if (out / "canvas.csv").exists() else "Moodle"
    digests = {kata.id: kata_digest(kata) for kata in course.katas}
    students = [_completed(student, system) for student in results.students if student.handed_in]
    return Ledger(
        Pack(results.course or course.name, "", _functions(items), has_model_answers=False),
        Settings(results.seed, ids, is_whole_pack=set(ids) >= digests.keys()),
        results.policy,
        tuple(History((_arrival(student, digests),)) for student in students),
    )


def _functions(items: list[_Item]) -> dict[str, str]:
    """The results do not list them, but the name of each verdict's first check has one."""
    names = ((i.id, i.verdict.checks[0].name) for i in items if i.verdict and i.verdict.checks)
    return {id: name.split("`")[1] for id, name in names if "`" in name}


def _completed(student: _Student, system: System) -> _Student:
    """The first format stored only the review list, and "not late" where it did not know."""
    if student.system:
        return student
    is_anonymous = student.name.startswith("anon_")
    system = system if student.id and not is_anonymous else "plain"
    late = student.late if student.late or system == "Canvas" or is_anonymous else None
    flags, problems = {item.id: item.flags for item in student.katas}, student.problems
    for reason in student.review:
        if match := re.fullmatch(r"Kata ([\w, ]+): (.*)", reason, re.DOTALL):
            flags |= {id: (*flags.get(id, ()), match[2]) for id in match[1].split(", ")}
        else:
            problems += (reason,)
    katas = tuple(replace(item, late=late, flags=flags[item.id]) for item in student.katas)
    return replace(student, system=system, katas=katas, problems=problems)


def _arrival(student: _Student, digests: dict[str, str]) -> Arrival:
    answers = {
        item.id: OldAnswer(
            item.file,
            item.verdict,
            why_unjudged(item.verdict) if item.verdict else " ".join(item.notes),
            item.flags,
            item.late,
            item.answer_digest,
            item.kata_digest or digests.get(item.id, ""),
            item.replaced,
        )
        for item in student.katas
    }
    lateness = [item.late for item in student.katas]
    return Arrival(
        Person(student.name, student.id, student.system or "plain"),
        files="",
        late=True if True in lateness else False if False in lateness else None,
        doubts=student.doubts,
        old_answers=answers,
        old_problems=student.problems,
    )
