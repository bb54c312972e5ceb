"""Reads whose each file is from the names that Canvas, Moodle and Blackboard give them."""

from __future__ import annotations

import contextlib
import itertools
import re
from collections.abc import Container, Sequence
from dataclasses import dataclass

from jaxcrimes.classroom._people import GROUP_WORDS, Person
from jaxcrimes.classroom.intake._tree import Node, is_paperwork
from jaxcrimes.course.code import Refused
from jaxcrimes.source import decode

_CANVAS = re.compile(
    r"(?:(?P<late_anon>LATE_)?anon_(?P<anon>[A-Za-z\d]+)"
    r"|(?P<name>.*?)(?P<late>_LATE|_late)?_(?P<id>[1-9]\d*))"
    r"_(?:(?P<attachment>\d+)_(?P<file>.+)|(?P<entry>(?:text|link)\.html))",
    re.DOTALL,
)
_AFTER_A_GROUP = re.compile(r"(?P<attachment>[1-9]\d*)_(?P<file>.+)|(?:text|link)\.html", re.DOTALL)
_GROUP = re.compile(f".*({GROUP_WORDS})")
# The folder of the default group, for students who are in no other, has no number.
_MOODLE = re.compile(r"(?P<name>.*?)(?:_(?P<id>\d+))?_assignsubmission_[a-z]+(?:_(?P<file>.*))?")
_BLACKBOARD = re.compile(
    r"(?P<head>.+?_.+?)_attempt_(?P<time>\d{4}(?:-\d\d){5})(?:_(?P<file>.+)|\.txt)", re.DOTALL
)
_USERNAME_IN_A_RECEIPT = re.compile(r".*\((.+)\)")


@dataclass(frozen=True)
class Upload:
    """One entry of a download. `name` is the student's own for it, and None for a receipt."""

    person: Person
    node: Node
    name: str | None
    late: bool | None = None
    doubt: str = ""
    order: int | None = None


def is_moodle_folder(node: Node) -> bool:
    return bool(_MOODLE.fullmatch(node.name))


def uploads_among(entries: Sequence[Node], known_ids: Container[str]) -> list[Upload]:
    """The entries that a system has named, or none if these are not from one."""
    files = [node for node in entries if node.kind == "file"]
    if uploads := _moodle(entries) or _blackboard(files):
        return uploads
    uploads = _canvas(files, known_ids)
    people = {upload.person for upload in uploads}
    # Canvas writes names in lower case.
    if all(p.system == "Canvas" and p.name != p.name.lower() for p in people):
        return []
    # In `name_2026_10_answers.py` the number is a year, which everyone shares.
    ids_differ = len(people) == len({person.id for person in people})
    work = [node for node in entries if not is_paperwork(node)]
    return uploads if ids_differ and 2 * len(uploads) >= len(work) else []


def _moodle(entries: Sequence[Node]) -> list[Upload]:
    uploads = []
    for node in entries:
        if match := _MOODLE.fullmatch(node.name):
            name = f"Participant {match['id']}" if match["name"] == "Participant" else match["name"]
            uploads.append(Upload(Person(name, match["id"], "Moodle"), node, match["file"] or ""))
    return uploads


def _canvas(files: list[Node], known_ids: Container[str]) -> list[Upload]:
    matches = [(node, match) for node in files if (match := _CANVAS.fullmatch(node.name))]
    certain = {(match["name"], match["id"]) for _, match in matches if not _may_be_a_group(match)}
    uploads = []
    for node, match in matches:
        late, name = bool(match["late"] or match["late_anon"]), match["file"] or match["entry"]
        person, doubt = Person(match["name"] or match["id"], match["id"], "Canvas"), ""
        attachment = match["attachment"]
        if match["anon"]:
            # Canvas's gradebook does not know this id.
            person = Person(f"anon_{match['anon']}", match["anon"])
        elif (rest := _may_be_a_group(match)) and (match["name"], match["id"]) not in certain:
            group = Person(f"{person.name}_{person.id}", match["attachment"], "Canvas")
            is_group, doubt = _is_a_group(person, group, known_ids)
            if is_group:
                person, name, attachment = group, rest["file"] or name, rest["attachment"]
        order = int(attachment) if attachment else None
        uploads.append(Upload(person, node, name, late, doubt, order))
    return uploads


def _may_be_a_group(match: re.Match[str]) -> re.Match[str] | None:
    """`team_1_101_9001_a.py` is also what user 1, `team`, would get for a file `9001_a.py`."""
    return None if match["late"] else _AFTER_A_GROUP.fullmatch(match["file"] or "")


def _is_a_group(alone: Person, group: Person, known_ids: Container[str]) -> tuple[bool, str]:
    """Which of the two readings holds, and a sentence if that is a guess."""
    number, user = alone.id or "", group.id or ""
    if (number in known_ids) != (user in known_ids):
        return user in known_ids, ""
    if _GROUP.fullmatch(alone.name):
        return True, ""
    if len(number) <= 2 < len(user):
        return True, f"The file's name was read as {group.label}, but could mean {alone.label}."
    return False, ""


def _blackboard(files: list[Node]) -> list[Upload]:
    """Of the files that have one name in several attempts, the last."""
    matches = [(node, match) for node in files if (match := _BLACKBOARD.fullmatch(node.name))]
    # The title and the username can both hold underscores. A receipt spells the username out.
    columns = zip(*(match["head"].split("_")[:-1] for _, match in matches), strict=False)
    title = "_".join(same[0] for same in itertools.takewhile(lambda c: len(set(c)) == 1, columns))
    usernames = {m["head"]: _username_in(node) for node, m in matches if not m["file"]}
    uploads = {}
    for node, match in sorted(matches, key=lambda pair: pair[1]["time"]):
        head, user = match["head"], usernames.get(match["head"])
        if not (user and head.endswith(f"_{user}")):
            user = head.removeprefix(f"{title}_") if title else head.rpartition("_")[2]
        person, order = Person(user, user, "Blackboard"), int(match["time"].replace("-", ""))
        uploads[user, match["file"]] = Upload(person, node, match["file"], order=order)
    return list(uploads.values())


def _username_in(receipt: Node) -> str | None:
    with contextlib.suppress(Refused), receipt.open() as file:
        match = _USERNAME_IN_A_RECEIPT.match(decode(file.read(1000)))
        return match and match[1]
    return None


def is_blackboard_file(node: Node) -> bool:
    return bool(_BLACKBOARD.fullmatch(node.name))
