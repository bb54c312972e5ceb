"""Matches submissions with the roster, and adds a row for each student who handed in nothing."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence

from jaxcrimes.classroom._people import Directory, Person, pair_up, words_of
from jaxcrimes.classroom._results import Item, Result
from jaxcrimes.classroom.intake import ClassList, Enrolled
from jaxcrimes.course import Kata


def rows_of(submitters: Sequence[Person], roster: ClassList) -> dict[int, list[Enrolled]]:
    """For each position in `submitters`, the students in the roster whose work that is."""
    pairs = pair_up(submitters, [student.person for student in roster.students])
    return {index: [roster.students[other]] for index, other in pairs.items()}


def enrol(
    submitted: Sequence[Result], roster: ClassList, katas: Sequence[Kata]
) -> tuple[list[Result], list[str]]:
    """A row for each submission and each absent student; and warnings about the whole class."""
    results, notices = list(submitted), []
    people = [student.person for student in roster.students]
    pairs = pair_up([result.person for result in results], people)
    directory, unmatched, groups = Directory(people), [], 0
    for index, result in enumerate(results):
        if index in pairs:
            results[index] = _enrolled_as(result, roster.students[pairs[index]])
            groups += _looks_like_a_group(result.person, people[pairs[index]])
            continue
        could_be = " or ".join(people[i].label for i in directory.find(result.person))
        remark = f"This submission matches nobody in the roster, {roster.file}."
        if could_be:
            remark = f"This submission matches no one row of the roster: it could be {could_be}."
        results[index] = dataclasses.replace(result, remarks=(*result.remarks, remark))
        unmatched.append(result.person.label)
    absent = [roster.students[i] for i in sorted({*range(len(people))} - {*pairs.values()})]
    if unmatched:
        some = ", ".join(unmatched[:5]) + ", ..." * (len(unmatched) > 5)
        notices.append(f"These submissions match nobody in {roster.file}: {some}")
    is_unsure = bool(absent) and 2 * (len(unmatched) + groups) > len(results)
    if is_unsure:
        notices.append(
            "Most submissions are not under a name in the roster, as happens with groups and "
            "anonymous grading. Those who seem to have handed in nothing have 0 in grades.csv, "
            "and no mark in the sheet for Canvas or Moodle."
        )
    results += [_absent(student, katas, bool(unmatched), is_unsure) for student in absent]
    return results, notices


def _absent(
    student: Enrolled, katas: Sequence[Kata], has_unmatched: bool, is_unsure: bool
) -> Result:
    is_submitted = student.person.system == "Moodle" and student.late is not None
    remarks = ["One of the submissions that match nobody may be theirs."] * has_unmatched
    remarks += ["Moodle has a submission of theirs that the download lacks."] * is_submitted
    return Result(
        student.person,
        tuple(map(Item.not_handed_in, katas)),
        ("Nothing was handed in.",),
        remarks=tuple(remarks),
        handed_in=False,
        may_have_handed_in=is_unsure or is_submitted,
        enrolled=student,
    )


def _enrolled_as(result: Result, student: Enrolled) -> Result:
    person = result.person
    if person.id is None:
        person = dataclasses.replace(person, id=student.person.id)
    return dataclasses.replace(result, person=person, enrolled=student)


def _looks_like_a_group(submitter: Person, enrolled: Person) -> bool:
    """Canvas gives a group's files the group's name and the id of one member."""
    name = "".join(words_of(submitter.name))
    is_canvas = submitter.system == enrolled.system == "Canvas"
    return is_canvas and not any(word in name for word in words_of(enrolled.name) if word[1:])
