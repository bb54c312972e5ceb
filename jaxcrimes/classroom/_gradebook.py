"""Turns verdicts into a course's marks, by the instructor's weights, roster and own marks."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass, field

from jaxcrimes.classroom._enrolment import enrol
from jaxcrimes.classroom._people import Directory, Person
from jaxcrimes.classroom._results import Assignment, Result
from jaxcrimes.classroom.intake import Mark, Row
from jaxcrimes.classroom.ledger import Policy
from jaxcrimes.errors import did_you_mean
from jaxcrimes.grading import rescore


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
            book.results, book.notices = enrol(results, policy.roster, assignment.katas)
        book.results = [_scored(result, policy) for result in book.results]
        book.results.sort(key=lambda r: (r.person.name.casefold(), r.person.label))
        book._apply_marks()
        return book

    def directory(self) -> Directory:
        """Finds a row by the name in the download, or by anything that the roster says."""
        return Directory([_with_aliases(result) for result in self.results])

    def resolve(self, marks: Sequence[tuple[Row, Mark]]) -> list[Mark]:
        """The marks, each naming its student as the results do. UserError if one cannot."""
        directory, katas = self.directory(), {kata.id for kata in self.assignment.katas}
        resolved: dict[tuple[Person, str], Mark] = {}
        for row, mark in marks:
            found = [self.results[index].person for index in directory.find(mark.person)]
            if len(found) > 1:
                could_be = " or ".join(person.label for person in found)
                advice = "Give that row the `id` of the one that you mean, and their name or none."
                raise row.mistake(f"{mark.person.label} could be {could_be}", advice)
            if not found and mark.kata in (*katas, ""):
                guess = did_you_mean(mark.person.name, (r.person.name for r in self.results))
                advice = "Use `--roster` for those who handed in nothing."
                raise row.mistake(f"there is no student {mark.person.label}", guess + advice)
            mark = dataclasses.replace(mark, person=found[0] if found else mark.person)
            if resolved.setdefault((mark.person, mark.kata), mark) != mark:
                cause = f"{mark.person.label} has another mark for this on an earlier line"
                raise row.mistake(cause, "Keep one of the two.")
        return list(resolved.values())

    def with_answers_noted(self) -> Policy:
        """The policy, with each new mark tied to the answer that has just been graded."""
        directory, marks = self.directory(), []
        for mark in self.policy.marks:
            items = (
                item for row in directory.find(mark.person) for item in self.results[row].items
            )
            digest = next((item.answer_digest for item in items if item.kata.id == mark.kata), "")
            marks.append(dataclasses.replace(mark, answer_digest=mark.answer_digest or digest))
        return dataclasses.replace(self.policy, marks=tuple(marks))

    def _apply_marks(self) -> None:
        directory, katas = self.directory(), {kata.id for kata in self.assignment.katas}
        by_row: dict[int, dict[str, Mark]] = {}
        unused = 0
        for mark in self.policy.marks:
            if mark.kata in (*katas, "") and len(found := directory.find(mark.person)) == 1:
                by_row.setdefault(found[0], {})[mark.kata] = mark
            else:
                unused += 1
        for index, marks in by_row.items():
            self.results[index] = _marked(self.results[index], marks)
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
    return dataclasses.replace(result, items=items, late_percent=policy.late_penalty or 0)


def _with_aliases(result: Result) -> Person:
    if result.enrolled is None:
        return result.person
    enrolled = result.enrolled.person
    return dataclasses.replace(result.person, aliases=(enrolled.name, *enrolled.aliases))


def _marked(result: Result, marks: dict[str, Mark]) -> Result:
    overall = marks.get("", Mark(result.person, ""))
    items = []
    for item in result.items:
        mark = marks.get(item.kata.id, Mark(result.person, item.kata.id))
        mark = dataclasses.replace(mark, late=overall.late if mark.late is None else mark.late)
        items.append(dataclasses.replace(item, mark=mark))
    return dataclasses.replace(result, items=tuple(items), comment=overall.comment)
