"""Turns verdicts into a course's marks, by the instructor's weights, roster and own marks."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from jaxcrimes.classroom._enrolment import enrol
from jaxcrimes.classroom._groups import group_key
from jaxcrimes.classroom._lateness import with_lateness
from jaxcrimes.classroom._people import Directory, Person
from jaxcrimes.classroom._results import Assignment, Result, Scored
from jaxcrimes.classroom.intake import Mark, Row
from jaxcrimes.classroom.ledger import Policy
from jaxcrimes.errors import did_you_mean
from jaxcrimes.grading import rescore

_Work = TypeVar("_Work", bound=Scored)
# By what each is about.
_Marks = dict[tuple[str, str], Mark]


@dataclass
class Gradebook:
    """Every row of the sheets. `notices` are warnings about the class as a whole."""

    assignment: Assignment
    policy: Policy
    results: list[Result]
    notices: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, assignment: Assignment, policy: Policy, results: Sequence[Result]) -> Gradebook:
        """`results` are of those who handed something in, with an item for each kata."""
        book = cls(assignment, policy, list(results))
        if policy.roster:
            book.results, book.notices = enrol(
                results, policy.roster, assignment.katas, bool(policy.groups)
            )
        book.results = [_scored(result, policy) for result in book.results]
        book.results.sort(key=lambda r: (r.person.name.casefold(), r.person.label))
        book._apply_marks()
        book.results = [with_lateness(result, policy) for result in book.results]
        return book

    def directory(self) -> Directory:
        """Finds a row by the name in the download, or by anything that the roster says."""
        return Directory([_with_aliases(result) for result in self.results])

    def resolve(self, marks: Sequence[tuple[Row, Mark]]) -> list[Mark]:
        """The marks, each naming its student as the results do. UserError if one cannot."""
        directory, katas = self.directory(), {kata.id for kata in self.assignment.katas}
        resolved: dict[object, Mark] = {}
        for row, mark in marks:
            found = [self.results[index].person for index in directory.find(mark.person)]
            if self._members(mark.person, directory):
                found = [mark.person]
            elif len(found) > 1:
                could_be = " or ".join(person.label for person in found)
                advice = "Give that row the `id` of the one that you mean, and their name or none."
                raise row.mistake(f"{mark.person.label} could be {could_be}", advice)
            if not found and mark.kata in (*katas, ""):
                guess = did_you_mean(mark.person.name, (r.person.name for r in self.results))
                advice = "Use `--roster` for those who handed in nothing."
                raise row.mistake(f"there is no student {mark.person.label}", guess + advice)
            mark = dataclasses.replace(mark, person=found[0] if found else mark.person)
            if resolved.setdefault((mark.person, mark.about), mark) != mark:
                cause = f"{mark.person.label} has another mark for this on an earlier line"
                raise row.mistake(cause, "Keep one of the two.")
        return list(resolved.values())

    def with_answers_noted(self) -> Policy:
        """The policy, with each new mark tied to the answer that has just been graded."""
        directory, marks = self.directory(), []
        for mark in self.policy.marks:
            rows = self._members(mark.person, directory) or directory.find(mark.person)
            works = (work for row in rows for work in self.results[row].works)
            digest = next((work.answer_digest for work in works if work.about == mark.about), "")
            marks.append(dataclasses.replace(mark, answer_digest=mark.answer_digest or digest))
        return dataclasses.replace(self.policy, marks=tuple(marks))

    def _members(self, person: Person, directory: Directory) -> list[int]:
        """The rows of the group that this names, if it names one and no student."""
        key, found = group_key(person.name), directory.find(person)
        rows = [
            i for i, row in enumerate(self.results) if row.group and group_key(row.group) == key
        ]
        is_a_student = len(found) == 1 and (person.id or found[0] not in rows)
        return [] if is_a_student or (person.id and person.system == "plain") else rows

    def _apply_marks(self) -> None:
        directory = self.directory()
        known = {("", ""), *((kata.id, "") for kata in self.assignment.katas)}
        known |= {(kata.id, part.name) for kata, part in self.assignment.written}
        own: list[_Marks] = [{} for _ in self.results]
        of_group: list[_Marks] = [{} for _ in self.results]
        unused = 0
        for mark in self.policy.marks:
            members, found = self._members(mark.person, directory), directory.find(mark.person)
            if mark.about not in known or not (members or len(found) == 1):
                unused += 1
                continue
            for marks in [of_group[row] for row in members] or [own[found[0]]]:
                marks[mark.about] = _overruled(marks.get(mark.about), mark)
        # A group's written part is marked once, under the name of any member.
        once: dict[object, Mark] = {}
        for result, marks in zip(self.results, own, strict=True):
            for part in (part for part in result.parts if result.group and part.about in marks):
                if marks[part.about].score is not None:
                    once.setdefault(
                        (result.group, part.about, part.answer_digest), marks[part.about]
                    )
        for row, result in enumerate(self.results):
            keys = [(result.group, part.about, part.answer_digest) for part in result.parts]
            marks = {key[1]: once[key] for key in keys if key in once} | of_group[row]
            for about, mark in own[row].items():
                if (shared := marks.get(about)) and mark.score is None:
                    mark = dataclasses.replace(
                        mark, score=shared.score, answer_digest=shared.answer_digest
                    )
                marks[about] = _overruled(shared, mark)
            self.results[row] = _marked(result, marks)
        if unused:
            self.notices.append(
                f"Of your marks, {unused} did not apply: their students or katas are not in these "
                "results. They are kept for a run that has them."
            )


def _scored(result: Result, policy: Policy) -> Result:
    items = tuple(
        dataclasses.replace(item, verdict=rescore(item.verdict, item.kata, policy.weights))
        if item.verdict
        else item
        for item in result.items
    )
    return dataclasses.replace(result, items=items)


def _with_aliases(result: Result) -> Person:
    if result.enrolled is None:
        return result.person
    enrolled = result.enrolled.person
    return dataclasses.replace(result.person, aliases=(enrolled.name, *enrolled.aliases))


def _overruled(earlier: Mark | None, mark: Mark) -> Mark:
    """Times and marks often come in two sheets, so a row that has only one keeps the other."""
    if earlier is None:
        return mark
    times = {key: getattr(mark, key) or getattr(earlier, key) for key in ("submitted", "extension")}
    return dataclasses.replace(earlier if mark.has_only_times else mark, **times)


def _marked(result: Result, marks: _Marks) -> Result:
    def marked(work: _Work) -> _Work:
        """What is said of the time of the whole, or of a kata, holds for what is in it."""
        mark = marks.get(work.about) or Mark(result.person, work.kata.id)
        for wider in filter(None, map(marks.get, [(work.kata.id, ""), ("", "")])):
            mark = dataclasses.replace(
                mark,
                late=wider.late if mark.late is None else mark.late,
                submitted=mark.submitted or wider.submitted,
                extension=mark.extension or wider.extension,
            )
        return dataclasses.replace(work, mark=mark)

    if not marks:
        return result
    items, parts = tuple(map(marked, result.items)), tuple(map(marked, result.parts))
    comment = marks["", ""].comment if ("", "") in marks else ""
    return dataclasses.replace(result, items=items, parts=parts, comment=comment)
