"""Writes results.json, and says which marks differ from those in the one that it replaces."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from jaxcrimes.classroom._gradebook import Gradebook
from jaxcrimes.classroom._people import Person, pair_up
from jaxcrimes.classroom._results import RESULTS, UNGRADED, Item, Part, Result
from jaxcrimes.records import FORMAT, Verdict, from_json, to_json


def results_json(book: Gradebook, pages: list[str], seed: int, sandboxed: bool) -> bytes:
    students = [
        {
            "name": result.person.name,
            "id": result.person.id,
            "late": result.late,
            "score": result.score,
            "max_score": book.assignment.max_score,
            "late_penalty": result.late_penalty,
            "submitted": result.submitted or None,
            "days_late": result.days_late,
            "group": result.group or None,
            "comment": result.comment,
            "review": result.review,
            "feedback": page,
            "handed_in": result.handed_in,
            "system": result.person.system,
            "problems": result.problems,
            "doubts": result.doubts,
            "katas": list(map(_item_json, result.items)),
            "written": list(map(_part_json, result.parts)),
        }
        for result, page in zip(book.results, pages, strict=True)
    ]
    course = book.assignment.course
    head = {"format": FORMAT, "seed": seed, "sandboxed": sandboxed}
    pack = {"course": course.name, "version": course.version}
    document = head | pack | {"students": students, "policy": to_json(book.policy)}
    return f"{json.dumps(document, indent=2)}\n".encode()


def _part_json(part: Part) -> dict[str, object]:
    scores = {"score": part.score, "max_score": part.points}
    comment = part.mark.comment if part.mark else ""
    return {"id": part.kata.id, "name": part.written.name, **scores, "comment": comment}


def _item_json(item: Item) -> dict[str, object]:
    verdict = item.verdict or Verdict(item.kata.id, item.file, "error", 0, item.kata.points, ())
    return to_json(verdict) | {
        "status": item.status,
        "score": item.score,
        "grader_score": item.grader_score,
        "notes": (item.failure,) if item.failure else verdict.notes,
        "comment": item.mark.comment if item.mark else "",
        "late": item.late,
        "flags": item.flags,
        "answer_digest": item.answer_digest,
        "kata_digest": item.kata_digest,
        "replaced": item.replaced,
    }


@dataclass(frozen=True)
class _KataScore:
    id: str
    score: float | None
    name: str = ""


@dataclass(frozen=True)
class _Scores:
    name: str
    id: str | None
    score: float | None
    katas: tuple[_KataScore, ...]
    written: tuple[_KataScore, ...] = ()


def changes(out: Path, results: Sequence[Result]) -> list[str] | None:
    """A line for each student whose marks differ, or None if there are none to compare with."""
    try:
        students = json.loads((out / RESULTS).read_bytes())["students"]
        return list(_changes([from_json(_Scores, student) for student in students], results))
    except (OSError, ValueError, LookupError, TypeError):
        return None


def _changes(before: Sequence[_Scores], results: Sequence[Result]) -> Iterator[str]:
    people = [Person(scores.name, scores.id) for scores in before]
    pairs = pair_up([result.person for result in results], people)
    for index, result in enumerate(results):
        label, total = result.person.label, _shown(result.score)
        if index not in pairs:
            yield f"{label}: new, {total}"
            continue
        old = before[pairs[index]]
        by_kata = {f"{k.id} {k.name}".strip(): k.score for k in old.katas + old.written}
        parts = [
            f"kata {kata}: {_shown(by_kata[kata]) if kata in by_kata else 'new'} -> "
            f"{_shown(item.score)}"
            for item in result.works
            if by_kata.get(kata := item.label, 0) != item.score
        ]
        if parts or old.score != result.score:
            parts += [f"{result.late_penalty:g} off for lateness"] * bool(result.late_penalty)
            details = f" ({'; '.join(parts)})" * bool(parts)
            yield f"{label}: {_shown(old.score)} -> {total}{details}"
    for index in sorted(set(range(len(before))) - set(pairs.values())):
        yield f"{people[index].label}: {_shown(before[index].score)} -> no row"


def _shown(score: float | None) -> str:
    return UNGRADED if score is None else str(score)
