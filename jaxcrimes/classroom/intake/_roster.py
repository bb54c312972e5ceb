"""Who is in a download: Canvas's flat names, Moodle's folders, or one entry for each student."""

from __future__ import annotations

import contextlib
import re
import unicodedata
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from jaxcrimes.classroom.intake._names import kata_id_in, original, stem
from jaxcrimes.classroom.intake._tree import Node, OnDisk, is_clutter, open_zip
from jaxcrimes.errors import UsageError, UserError
from jaxcrimes.render import printable

Layout = Literal["Canvas", "Moodle", "plain"]

_CANVAS = re.compile(
    r"(?:(?P<late_anon>LATE_)?anon_(?P<anon>[A-Za-z\d]+)"
    r"|(?P<name>.*?)(?P<late>_LATE|_late)?_(?P<id>[1-9]\d*))"
    r"_(?:\d+_(?P<file>.+)|(?P<entry>(?:text|link)\.html))",
    re.DOTALL,
)
_MOODLE = re.compile(r"(?P<name>.*?)_(?P<id>\d+)_assignsubmission_[a-z]+(?:_(?P<file>.*))?")
_KATA_NAME = re.compile(r"kata[\s_-]*\d", re.IGNORECASE)
_NO_ONES_NAME = re.compile(
    r"(submissions?|students|class|download|export|assignment|homework|hw|lab|kata|jaxcrimes)"
    r"(?![a-z])",
    re.IGNORECASE,
)
_NAME_THEN_KATA = re.compile(r"(.+?)[\s_-]+kata[\s_-]*\d.*", re.IGNORECASE)
_PAPERWORK = re.compile(r"readme(\..*)?|index\.html|.*\.(csv|tsv|xlsx?|ods|ya?ml|log)", re.I)
_WORK = re.compile(r".*\.(py|ipynb|zip|tar|tgz)\b.*", re.IGNORECASE)


@dataclass
class Student:
    """`files` pairs each thing that they handed in with the name that they gave it."""

    name: str
    id: str | None = None
    late: bool = False
    is_in_canvas: bool = False
    files: list[tuple[str, Node]] = field(default_factory=list)


@dataclass(frozen=True)
class Roster:
    layout: Layout
    students: list[Student]
    left_out: list[str]


@contextlib.contextmanager
def open_roster(path: Path, not_students: Iterable[Path] = ()) -> Iterator[Roster]:
    """`not_students` are folders of the instructor's own that may lie in a class's folder."""
    if not path.exists():
        raise UsageError(f"{path} does not exist.", "Give the downloaded zip, or a folder.")
    with contextlib.ExitStack() as stack:
        root: Node = OnDisk(path.resolve(), frozenset(other.resolve() for other in not_students))
        if not path.is_dir():
            try:
                root = stack.enter_context(open_zip(stack.enter_context(path.open("rb")))).root
            except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
                raise UserError(
                    f"{path} is not a zip, or it is damaged ({error}).",
                    "Download it again, or unpack it and give the folder.",
                ) from None
        yield _read_roster(_entries(root), path)


def _listing(folder: Node) -> list[Node]:
    return [node for node in folder.children() if not is_clutter(node)]


def _is_paperwork(node: Node) -> bool:
    return node.kind != "folder" and bool(_PAPERWORK.fullmatch(node.name))


def _entries(root: Node) -> list[Node]:
    """The students' entries, inside any folders that only enclose them."""
    level, enclosing = _listing(root), []
    while True:
        work = [node for node in level if not _is_paperwork(node)]
        if len(work) != 1 or work[0].kind != "folder" or _MOODLE.fullmatch(work[0].name):
            break
        enclosing.append(work[0])
        level = _listing(work[0])
    # A class of one looks like an enclosing folder, but for what is in it.
    is_one_student = len(work) < 2 or 2 * len(_kata_files(work)) >= len(work)
    if not (enclosing and is_one_student) or _layout(work) != "plain":
        return level
    return [next((n for n in enclosing if not _NO_ONES_NAME.match(n.name)), enclosing[-1])]


def _kata_files(entries: list[Node]) -> list[Node]:
    """Those named for a kata and nobody, unlike `kata3_a.py` beside `kata3_b.py`."""
    named = [node for node in entries if _KATA_NAME.match(node.name)]
    stems = {stem(original(node.name)) for node in named}
    return named if len(stems) == len(set(map(kata_id_in, stems))) else []


def _layout(entries: list[Node]) -> Layout:
    if any(_MOODLE.fullmatch(node.name) for node in entries):
        return "Moodle"
    matches = [m for node in entries if node.kind == "file" and (m := _CANVAS.fullmatch(node.name))]
    # Canvas writes names in lower case.
    if all(match["name"] and match["name"] != match["name"].lower() for match in matches):
        return "plain"
    people = {(match["name"], match["id"]) for match in matches if match["id"]}
    # In `name_2026_10_answers.py` the number is a year, which everyone shares.
    ids_differ = len(people) == len({number for _, number in people})
    work = [node for node in entries if not _is_paperwork(node)]
    return "Canvas" if ids_differ and 2 * len(matches) >= len(work) else "plain"


def _read_roster(entries: list[Node], path: Path) -> Roster:
    layout = _layout(entries)
    students: dict[tuple[str, str | None], Student] = {}
    left_out, nobodys = [], {node.name for node in _kata_files(entries)}
    for node in entries:
        if node.name in nobodys or (owner := _owner(node, layout)) is None:
            left_out.append(printable(node.name))
            continue
        owner.name = " ".join(printable(unicodedata.normalize("NFC", owner.name)).split())
        student = students.setdefault((owner.name, owner.id), owner)
        if student is not owner:
            student.files += owner.files
            student.late |= owner.late
    if not students:
        raise UserError(
            f"{path} holds {'the files of one student' if nobodys else 'no submissions'}.",
            "Give a Canvas or Moodle zip, or a folder with one entry for each student.",
        )
    order = sorted(students, key=lambda key: (key[0].casefold(), key[0], key[1] or ""))
    return Roster(layout, [students[key] for key in order], left_out)


def _owner(node: Node, layout: Layout) -> Student | None:
    """Whose this entry is, with the entry as their only file."""
    if layout == "Canvas" and (match := _CANVAS.fullmatch(node.name)):
        late, files = bool(match["late"] or match["late_anon"]), match["file"] or match["entry"]
        if match["anon"]:
            return Student(f"anon_{match['anon']}", match["anon"], late, False, [(files, node)])
        return Student(match["name"] or match["id"], match["id"], late, True, [(files, node)])
    if layout == "Moodle" and (match := _MOODLE.fullmatch(node.name)):
        name = f"Participant {match['id']}" if match["name"] == "Participant" else match["name"]
        return Student(name, match["id"], files=[(match["file"] or "", node)])
    if node.kind == "folder":
        return Student(node.name, files=[(node.name, node)])
    if _is_paperwork(node):
        return None
    if layout != "plain" and not _WORK.fullmatch(node.name):
        return None
    labelled = _NAME_THEN_KATA.fullmatch(node.name)
    return Student(labelled[1] if labelled else stem(node.name), files=[(node.name, node)])
