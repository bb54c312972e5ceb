"""Matches submissions with the roster, and adds a row for each student who handed in nothing."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence

from jaxcrimes.classroom._groups import (
    group_key,
    has_a_group_word,
    is_canvas_group,
    is_own_folder,
    members_of,
)
from jaxcrimes.classroom._people import Directory, Person, pair_up
from jaxcrimes.classroom._results import Item, Part, Result
from jaxcrimes.classroom.intake import ClassList, Enrolled, is_draft, may_hold_work
from jaxcrimes.course import Kata

_MOST_SHOWN = 5


def rows_of(submitters: Sequence[Person], roster: ClassList) -> dict[int, list[Enrolled]]:
    """For each position in `submitters`, the students in the roster whose work that is."""
    students, positions = roster.students, members_of(submitters, roster)
    in_groups = {member for members in positions.values() for member in members}
    has_groups = any(roster.row_of(student).get("group") for student in students)
    rest = [index for index in range(len(submitters)) if index not in positions]
    pairs = pair_up([submitters[i] for i in rest], [student.person for student in students])
    for place, other in pairs.items():
        submitter, person = submitters[rest[place]], students[other].person
        is_theirs = submitter.system != "Moodle" or is_own_folder(submitter, person, has_groups)
        if is_theirs and other not in in_groups:
            positions[rest[place]] = [other]
    if not roster.header:
        _add_named_groups(submitters, students, positions)
    return {index: [students[i] for i in positions[index]] for index in sorted(positions)}


def _add_named_groups(
    submitters: Sequence[Person], students: Sequence[Enrolled], positions: dict[int, list[int]]
) -> None:
    """A submission under a group's name is that of each member who has none of their own."""
    keys = [group_key(student.group) for student in students]
    for index, submitter in enumerate(submitters):
        own, key = positions.get(index, []), group_key(submitter.name)
        if key and all(keys[i] == key for i in own):
            taken = {member for members in positions.values() for member in members}
            if members := own + [i for i, k in enumerate(keys) if k == key and i not in taken]:
                positions[index] = members


def enrol(
    submitted: Sequence[Result], roster: ClassList, katas: Sequence[Kata], in_groups: bool = False
) -> tuple[list[Result], list[str]]:
    """A row for each student and each unmatched submission; and warnings about the whole class."""
    submitters = [result.person for result in submitted]
    rows, moodle_groups = rows_of(submitters, roster), members_of(submitters, roster)
    people = [student.person for student in roster.students]
    directory = Directory(people)
    results: list[Result] = []
    unmatched: list[Person] = []
    groups: list[Person] = []
    for index, result in enumerate(submitted):
        students = rows.get(index, [])
        is_shared = len(students) > 1 or bool(in_groups and students and students[0].group)
        if not is_shared and is_canvas_group(
            result.person, students[0].person if students else None
        ):
            groups.append(result.person)
            remark = f"Canvas calls this `{result.person.name}`, so it may be a group's work."
            result = _with_remark(result, f"{remark} Give any partners theirs with `--marks`.")
        if index in moodle_groups or students[1:]:
            results += [_as_a_member(result, student, students, roster) for student in students]
        elif students:
            results.append(_enrolled_as(result, students[0], roster))
        else:
            unmatched.append(result.person)
            remark = f"This submission matches nobody in the roster, {roster.file}."
            if could_be := " or ".join(people[i].label for i in directory.find(result.person)):
                remark = (
                    f"This submission matches no one row of the roster: it could be {could_be}."
                )
            results.append(_with_remark(result, remark))

    present = {student for students in rows.values() for student in students}
    absent = [student for student in roster.students if student not in present]
    notices = [f"These submissions match nobody in {roster.file}: {_some(unmatched)}"] * bool(
        unmatched
    )
    busy = {group_key(student.group) for student in present if not roster.header} - {""}
    partners = [student for student in absent if group_key(student.group) in busy]
    if in_groups and not roster.header:
        results = _with_partners(results, partners, roster)
        absent = [student for student in absent if student not in partners]
    elif partners:
        notices.append(
            f"{roster.file} has groups. If one member hands in for the others, add `--groups`. "
            f"Without it these handed in nothing: {_some([each.person for each in partners])}"
        )
    is_mostly_unmatched = 2 * len(unmatched) > len(submitted)
    unclaimed = [p for p in unmatched if is_mostly_unmatched or not _is_an_outsider(p, people)]
    doubts = [f"They may be a partner in {_some(groups)}."] * bool(groups)
    doubts += [f"One of these submissions may be theirs: {_some(unclaimed)}."] * bool(unclaimed)
    if absent and doubts:
        notices.append(
            "Some submissions are not under a name in the roster, as happens with groups and "
            "anonymous grading. Those who seem to have handed in nothing have 0 in grades.csv, "
            "and no mark in the sheet for Canvas or Moodle."
        )
    at_work = {roster.row_of(student).get("group") for student in present} - {""}
    for student in absent:
        row = roster.row_of(student)
        is_lacking = may_hold_work(row) or row.get("group") in at_work
        lacks = "Moodle has work of theirs that the download lacks, so download it again."
        results.append(_absent(student, katas, doubts + [lacks] * is_lacking))
    return results, notices


def _with_partners(
    results: list[Result], partners: Sequence[Enrolled], roster: ClassList
) -> list[Result]:
    """Gives the members who handed in nothing the work of one who did."""
    by_group: dict[str, list[Result]] = {}
    for result in sorted(results, key=lambda result: result.person.label):
        by_group.setdefault(group_key(result.enrolled.group) if result.enrolled else "", []).append(
            result
        )
    rows = by_group.pop("", [])
    for key, own in by_group.items():
        first, others = own[0], [each for each in partners if group_key(each.group) == key]
        members = [each.enrolled for each in own if each.enrolled]
        group = members[0].group
        shared = [_as_a_member(first, student, members, roster) for student in others]
        if len({tuple(work.answer_digest for work in each.works) for each in own}) > 1:
            remark = (
                f"Group {group} handed in different work: {_some([r.person for r in own])}. Each "
                "keeps their own. Any other member has no grade to import until you give a score "
                "with `--marks`."
            )
            own = [_with_remark(result, remark) for result in own]
            shared = [
                _with_remark(dataclasses.replace(r, may_have_handed_in=True), remark)
                for r in shared
            ]
        rows += [dataclasses.replace(result, group=group) for result in own + shared]
    return rows


def _is_an_outsider(submitter: Person, people: Sequence[Person]) -> bool:
    """Whether an unmatched submission's id shows that it is by one student who is not listed."""
    return submitter.system == people[0].system == "Canvas" and not has_a_group_word(submitter)


def _absent(student: Enrolled, katas: Sequence[Kata], doubts: list[str]) -> Result:
    """`doubts` are the reasons why they may have handed something in after all."""
    advice = "The sheet to import has no grade for them unless you give a score with `--marks`."
    return Result(
        student.person,
        tuple(map(Item.not_handed_in, katas)),
        ("Nothing was handed in.",),
        remarks=(" ".join([*doubts, advice]),) if doubts else (),
        handed_in=False,
        may_have_handed_in=bool(doubts),
        enrolled=student,
        parts=tuple(Part(k, part, handed_in=False) for k in katas for part in k.written),
    )


def _as_a_member(
    result: Result, student: Enrolled, members: Sequence[Enrolled], roster: ClassList
) -> Result:
    """A group's result, as that of one member. Moodle grants an extension to each alone."""
    if student.late is False and any(member.late for member in members):
        items = tuple(dataclasses.replace(item, late=False) for item in result.items)
        parts = tuple(dataclasses.replace(part, late=False) for part in result.parts)
        result = dataclasses.replace(result, items=items, parts=parts)
    group = student.group or roster.row_of(student).get("group")
    person = student.person
    if result.person.system == "Canvas" and result.person.id in (m.person.id for m in members):
        # So a plain list has Canvas's ids.
        person = dataclasses.replace(person, system="Canvas")
    # Only the group's name may stand for its members, not that of the one who handed it in.
    named = Person(result.person.name if roster.header else group)
    result = _enrolled_as(dataclasses.replace(result, person=named), student, roster)
    return dataclasses.replace(result, person=person, group=group)


def _enrolled_as(result: Result, student: Enrolled, roster: ClassList) -> Result:
    """Under the roster's name. That in the download becomes an alias, so a mark can use either."""
    person, listed = result.person, student.person
    keeps_name = not listed.has_name or person.system == listed.system == "plain"
    name = person.name if keeps_name else listed.name
    if person.name != listed.name:
        listed = dataclasses.replace(listed, aliases=(*listed.aliases, person.name))
    if is_draft(roster.row_of(student)):
        remark = "In Moodle this is a draft that was never submitted. It is graded as it stands."
        result = _with_remark(result, remark)
    return dataclasses.replace(
        result,
        person=dataclasses.replace(person, name=name, id=person.id or listed.id),
        enrolled=dataclasses.replace(student, person=listed),
    )


def _with_remark(result: Result, remark: str) -> Result:
    return dataclasses.replace(result, remarks=(*result.remarks, remark))


def _some(people: Sequence[Person]) -> str:
    labels = sorted(person.label for person in people)
    return ", ".join(labels[:_MOST_SHOWN]) + ", ..." * (len(labels) > _MOST_SHOWN)
