"""Decides which of a pack's files go into a handout, besides those that every kata has."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from jaxcrimes.authoring._mentions import imported_by, linked_from, named_in
from jaxcrimes.course import (
    HIDDEN_CASES,
    STARTER_NOTEBOOK,
    Course,
    drill_files,
    files_in,
    looks_like_an_answer,
)

_KATA_FILES = ("kata.toml", "lesson.md", "buggy.py", STARTER_NOTEBOOK)
# At the top of the pack or of a kata's folder.
_NEVER_HANDED_OUT = re.compile(
    r"(fixed|hidden)\b.*|(spec|model_answer)\.py|attempts|\..*", re.IGNORECASE
)


@dataclass(frozen=True)
class ExtraFiles:
    """Each is a path in the pack.

    Attributes:
        drills: They always go.
        going: What else the handout gets: a brief links to it, or a starter or a drill uses it.
        shared: Those of them that a spec.py or a hidden.py uses too, and that a brief links to.
        refused: What a starter or a drill uses, and must stay behind all the same.
        left_out: What stays behind, as nothing is seen to need it.
        of_specs: Each spec.py and hidden.py, and what they use, unless it goes.
        withheld: All that stays behind, the answers included.
    """

    drills: list[Path]
    going: list[Path]
    shared: list[Path]
    refused: list[Path]
    left_out: list[Path]
    of_specs: list[Path]
    withheld: list[Path]


def choose_extra_files(course: Course) -> ExtraFiles:
    drills = drill_files(course.folder)
    usual = {kata.folder / name for kata in course.katas for name in _KATA_FILES}
    others = {*_files_of(course)} - usual - {course.folder / "course.toml", *drills}
    functions = [kata.function for kata in course.katas]
    harmless = {
        file
        for file in others
        if not (_is_secret_by_place(course, file) or looks_like_an_answer(file, functions))
    }

    def used_by(name: str, *more: Path) -> set[Path]:
        scripts = [*filter(Path.exists, (kata.folder / name for kata in course.katas)), *more]
        return _used_by(scripts, course.folder, others)

    of_specs = used_by("spec.py") | used_by(HIDDEN_CASES)
    of_starters = used_by("buggy.py", *drills) & others
    linked = {f for k in course.katas for f in linked_from(k.brief, k.folder, harmless)}
    going = linked | (of_starters & harmless - of_specs)
    return ExtraFiles(
        drills=drills,
        going=sorted(going),
        shared=sorted(going & of_specs),
        refused=sorted(of_starters - going),
        left_out=sorted(harmless - going - of_specs - of_starters),
        of_specs=sorted(of_specs - going),
        withheld=sorted(others - going),
    )


def _files_of(course: Course) -> Iterator[Path]:
    """Not those of a handout or a virtual environment that is kept in the pack's folder."""
    for path in course.folder.iterdir():
        is_apart = (path / "course.toml").exists() or (path / "pyvenv.cfg").exists()
        if not (is_apart or path.name.startswith(".")):
            yield from files_in(path)


def _is_secret_by_place(course: Course, file: Path) -> bool:
    top, *rest = file.relative_to(course.folder).parts
    is_in_a_kata = (course.folder / top / "kata.toml").exists()
    return bool(_NEVER_HANDED_OUT.fullmatch(rest[0] if is_in_a_kata else top))


def _used_by(scripts: Collection[Path], pack: Path, files: set[Path]) -> set[Path]:
    """The scripts, and the `files` that they import or name, at any depth."""
    found, unread = {*scripts}, [*scripts]
    folders = {path.parent for path in scripts}
    while unread:
        if (script := unread.pop()).suffix == ".py":
            near = [script.parent, *filter(script.is_relative_to, folders), pack]
            new = (imported_by(script, near, files) | named_in(script, files)) - found
            found |= new
            unread += new
    return found
