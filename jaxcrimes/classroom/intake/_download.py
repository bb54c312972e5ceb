"""Who is in a download, and which files are theirs."""

from __future__ import annotations

import contextlib
import dataclasses
import re
import shutil
import tempfile
import unicodedata
import zipfile
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from jaxcrimes.classroom._people import Directory, Person, System
from jaxcrimes.classroom.intake._names import original, stem
from jaxcrimes.classroom.intake._sections import is_a_container, is_a_section, is_work, people_in
from jaxcrimes.classroom.intake._systems import (
    Upload,
    is_blackboard_file,
    is_moodle_folder,
    uploads_among,
)
from jaxcrimes.classroom.intake._tree import (
    ARCHIVE_BYTES,
    Node,
    OnDisk,
    is_paperwork,
    listing,
    open_zip,
    refuse_a_huge_index,
)
from jaxcrimes.course import kata_id_in
from jaxcrimes.errors import UsageError, UserError
from jaxcrimes.render import printable

Entries = Literal["students", "sections"]

_KATA_NAME = re.compile(r"kata[\s_-]*c?\d", re.IGNORECASE)
_NO_ONES_NAME = re.compile(
    r"((re)?submissions?|students|class|download|export|assignment|homework|hw|lab|kata|jaxcrimes)"
    r"(?![a-z])",
    re.IGNORECASE,
)
_NAME_THEN_KATA = re.compile(r"(.+?)[\s_-]+kata[\s_-]*c?\d.*", re.IGNORECASE)
_MOST_SHOWN = 6


@dataclass
class Student:
    """`files` pairs each thing that they handed in with the name that they gave it.

    `late` is None where the download does not tell. `doubts` are sentences about who this is.
    `order` is a number from the system that is larger for a later submission of theirs.
    """

    name: str
    id: str | None = None
    late: bool | None = None
    system: System = "plain"
    files: list[tuple[str, Node]] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)
    order: int | None = None

    @property
    def person(self) -> Person:
        return Person(self.name, self.id, self.system)


@dataclass(frozen=True)
class Download:
    """`garbled` are names that a zip holds in an encoding that it does not state."""

    layout: System
    students: list[Student]
    left_out: list[str]
    garbled: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Clues:
    """What is known besides the download that helps to read it.

    Attributes:
        functions: The names of the functions that the katas ask for.
        people: Those in the roster and in the results that are being updated.
        entries: What the instructor says that the top-level entries are.
        zip_encoding: The encoding of names in zips that do not state theirs.
    """

    functions: Collection[str] = ()
    people: Sequence[Person] = ()
    entries: Entries | None = None
    zip_encoding: str | None = None


@contextlib.contextmanager
def open_download(
    path: Path, not_students: Iterable[Path] = (), clues: Clues | None = None
) -> Iterator[Download]:
    """`not_students` are paths of the instructor's own that may lie in a class's folder."""
    if not path.exists():
        raise UsageError(f"{path} does not exist.", "Give the downloaded zip, or a folder.")
    with contextlib.ExitStack() as stack:
        root = OnDisk(path.resolve(), frozenset(other.resolve() for other in not_students))
        yield _Reader(path, clues or Clues(), stack).read(root)


@dataclass(frozen=True)
class _Entry:
    """One that is named for its student, unless `people`, the names in it, are the students."""

    node: Node
    people: list[str]
    is_nested: bool


class _Reader:
    def __init__(self, path: Path, clues: Clues, stack: contextlib.ExitStack) -> None:
        self._path, self._clues, self._stack = path, clues, stack
        self._known = Directory(clues.people)
        self._known_ids = {person.id for person in clues.people if person.id}
        self._left_out: list[str] = []
        self._garbled: list[str] = []

    def read(self, root: OnDisk) -> Download:
        entries = self._entries(self._top_level(root))
        if self._is_a_known_student(root, entries):
            uploads = [Upload(Person(stem(original(root.name))), root, root.name)]
        else:
            uploads = self._uploads(entries, self._clues.entries)
        if not (students := _students(uploads)):
            found = "the files of one student" if _kata_files(entries) else "no submissions"
            raise UserError(
                f"{self._path} holds {found}.",
                "Give a Canvas, Moodle or Blackboard zip, or a folder with one entry for each "
                "student, named for them.",
            )
        layout = Counter(student.system for student in students).most_common(1)[0][0]
        return Download(layout, students, self._left_out, self._garbled)

    def _is_a_known_student(self, node: Node, entries: list[Node]) -> bool:
        """One student's folder can hold any names, so only its own name tells it from a class."""

        def is_known(node: Node) -> bool:
            return bool(self._known.find(Person(stem(original(node.name)))))

        others = [entry for entry in entries if entry.name != node.name]
        is_a_class = uploads_among(entries, self._known_ids) or any(map(is_known, others))
        functions = self._clues.functions
        return is_known(node) and not is_a_class and not people_in("", others, functions)

    def _top_level(self, root: OnDisk) -> list[Node]:
        if root.kind == "folder":
            return listing(root)
        if root.path.suffix.lower() in (".py", ".ipynb"):
            return [root]
        encoding = self._clues.zip_encoding
        try:
            file = self._stack.enter_context(root.open())
            archive = self._stack.enter_context(open_zip(file, encoding))
        except UnicodeDecodeError:
            cause = f"The names in {self._path} are not in {encoding or 'UTF-8'}."
            raise UsageError(cause, "Give `--zip-encoding` another, or leave it out.") from None
        except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
            raise UserError(
                f"{self._path} is not a zip, or it is damaged ({error}).",
                "Download it again, or unpack it and give the folder.",
            ) from None
        self._garbled += archive.garbled
        return listing(archive.root)

    def _entries(self, level: list[Node]) -> list[Node]:
        """The students' entries, inside any folders that only enclose them."""
        enclosing, level = _unwrapped(level)
        work = [node for node in level if not is_paperwork(node)]
        # A class of one looks like an enclosing folder, but for what is in it.
        is_one_student = len(work) < 2 or 2 * len(_kata_files(work)) >= len(work)
        if not enclosing or uploads_among(work, self._known_ids):
            return level
        known = [node for node in enclosing if self._is_a_known_student(node, work)]
        named = [n for n in enclosing if not (_NO_ONES_NAME.match(n.name) or is_a_section(n.name))]
        if known or not is_one_student:
            return known[:1] or level
        return named[:1] or (level if work and not _kata_files(work) else enclosing[-1:])

    def _uploads(self, entries: list[Node], kind: Entries | None) -> list[Upload]:
        named = uploads_among(entries, self._known_ids)
        taken = {id(upload.node) for upload in named}
        rest = [n for n in entries if id(n) not in taken and not is_blackboard_file(n)]
        nobodys = {id(node) for node in _kata_files(rest)}
        groups: dict[str, list[Upload]] = {"the top level": named} if named else {}
        own: list[_Entry] = []
        for node in rest:
            if id(node) in nobodys or is_paperwork(node) or (named and not is_work(node)):
                self._left_out.append(printable(node.name))
                continue
            with contextlib.ExitStack() as stack:
                inside = [] if kind == "students" else self._inside(node, stack)
                is_section = kind == "sections" and inside and not _kata_files(inside)
                if is_section or self._is_a_download(inside):
                    self._stack.enter_context(stack.pop_all())
                    groups[node.name] = self._uploads(self._section(inside), "students")
                else:
                    people = people_in(node.name, inside, self._clues.functions)
                    own.append(_Entry(node, people, any(map(is_a_container, inside))))
        self._refuse_sections(own)
        return [*self._joined(groups), *map(_own_upload, own)]

    def _inside(self, node: Node, stack: contextlib.ExitStack) -> list[Node]:
        """The entries of a folder or a zip. What is wrong with it is reported at unpacking."""
        with contextlib.suppress(Exception):
            if node.kind == "file" and node.name.lower().endswith(".zip"):
                if node.size > ARCHIVE_BYTES:
                    return []
                copy = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
                with node.open() as packed:
                    shutil.copyfileobj(packed, copy)
                refuse_a_huge_index(copy)
                node = stack.enter_context(open_zip(copy, self._clues.zip_encoding)).root
            if node.kind == "folder":
                level = listing(node)
                deepest = _unwrapped(level)[1]
                return deepest if len(deepest) > 1 and not _kata_files(deepest) else level
        return []

    def _section(self, inside: list[Node]) -> list[Node]:
        return inside if uploads_among(inside, self._known_ids) else self._entries(inside)

    def _is_a_download(self, entries: list[Node]) -> bool:
        """A student's own `hw_1_2_final.py` has the shape of a name from Canvas."""
        uploads = uploads_among(entries, self._known_ids)
        people = {upload.person for upload in uploads}
        if any(person.system in ("Moodle", "Blackboard") for person in people):
            return True
        names = {person.name for person in people if not _NO_ONES_NAME.match(person.name)}
        return len(names) > 1 or bool(names and all(kata_id_in(u.name or "") for u in uploads))

    def _joined(self, groups: dict[str, list[Upload]]) -> Iterator[Upload]:
        """Namesakes in two sections are two people. One id in two downloads is refused."""
        places: dict[Person, list[str]] = {}
        for place, uploads in groups.items():
            for person in dict.fromkeys(upload.person for upload in uploads):
                places.setdefault(person, []).append(place)
        if twice := [f"{p.label}: {_some(at)}" for p, at in places.items() if p.id and at[1:]]:
            raise UserError(
                f"{self._path} holds several downloads with the same students, so it is unclear "
                f"which work counts:{_lines(twice)}",
                "Grade the earliest download, and then each later one with `--update`.",
            )
        for place, uploads in groups.items():
            for upload in uploads:
                if len(places[upload.person]) > 1:
                    person = Person(f"{upload.person.name} ({stem(place)})")
                    upload = dataclasses.replace(upload, person=person)
                yield upload

    def _refuse_sections(self, own: list[_Entry]) -> None:
        """One student's odd folders must not stop a class, so a rare one is only marked."""
        found = [entry for entry in own if entry.people]
        is_common = 2 * len(found) >= len(own) and (found[1:] or any(e.is_nested for e in found))
        if is_common or any(is_a_section(entry.node.name) for entry in found):
            shown = [f"{entry.node.name} holds {_some(entry.people)}" for entry in found]
            raise UserError(
                f"It is unclear who is who in {self._path}. These entries could each be one "
                f"student or several:{_lines(shown)}",
                "Add `--entries sections` if the inner names are the students, or "
                "`--entries students` if the outer ones are.",
            )


def _unwrapped(level: list[Node]) -> tuple[list[Node], list[Node]]:
    """The folders that hold nothing but one another, and the entries of the last."""
    enclosing: list[Node] = []
    while True:
        work = [node for node in level if not is_paperwork(node)]
        if len(work) != 1 or work[0].kind != "folder" or is_moodle_folder(work[0]):
            return enclosing, level
        enclosing.append(work[0])
        level = listing(work[0])


def _kata_files(entries: list[Node]) -> list[Node]:
    """Those named for a kata and nobody, unlike `kata3_a.py` beside `kata3_b.py`."""
    named = [node for node in entries if _KATA_NAME.match(node.name)]
    stems = {stem(original(node.name)) for node in named}
    return named if len(stems) == len(set(map(kata_id_in, stems))) else []


def _own_upload(entry: _Entry) -> Upload:
    node, people = entry.node, entry.people
    labelled = _NAME_THEN_KATA.fullmatch(node.name)
    name = node.name if node.kind == "folder" else labelled[1] if labelled else stem(node.name)
    doubt = f"This may be several students' work: it holds {_some(people)}." if people else ""
    return Upload(Person(name), node, node.name, doubt=printable(doubt))


def _students(uploads: list[Upload]) -> list[Student]:
    students: dict[tuple[str, str], Student] = {}
    for upload in uploads:
        person = upload.person
        name = " ".join(printable(unicodedata.normalize("NFC", person.name)).split())
        student = Student(name, person.id, upload.late, person.system)
        student = students.setdefault((name, person.id or ""), student)
        student.late = student.late or upload.late
        if upload.order is not None:
            student.order = max(upload.order, student.order or 0)
        if upload.name is not None:
            student.files.append((upload.name, upload.node))
        if upload.doubt and upload.doubt not in student.doubts:
            student.doubts.append(upload.doubt)
    return [students[key] for key in sorted(students, key=lambda key: (key[0].casefold(), key))]


def _some(names: list[str]) -> str:
    more = f" and {len(names) - _MOST_SHOWN} more" if len(names) > _MOST_SHOWN else ""
    return ", ".join(names[:_MOST_SHOWN]) + more


def _lines(lines: list[str]) -> str:
    more = [f"and {len(lines) - _MOST_SHOWN} more"] * (len(lines) > _MOST_SHOWN)
    return "".join(f"\n  {printable(line)}" for line in [*lines[:_MOST_SHOWN], *more])
