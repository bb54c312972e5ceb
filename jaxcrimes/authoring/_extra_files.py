"""Decides which of a pack's files go into a handout, besides those that every kata has."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from jaxcrimes.authoring._mentions import imported_by, linked_from, named_in
from jaxcrimes.course import (
    DRILLS_FOLDER,
    HIDDEN_CASES,
    Course,
    UnreadableFile,
    drill_files,
    files_in,
    looks_like_an_answer,
    read_source,
)
from jaxcrimes.course.syntax import essence
from jaxcrimes.errors import UserError
from jaxcrimes.grading import spec_needs

_KATA_FILES = ("kata.toml", "lesson.md", "buggy.py", "spec.py")
# At the top of the pack or of a kata's folder.
_NEVER_HANDED_OUT = re.compile(r"(fixed|hidden)\b.*|attempts|\..*", re.IGNORECASE)


@dataclass(frozen=True)
class ExtraFiles:
    """Each is a path in the pack.

    Attributes:
        going: What the handout gets.
        only_named: Those of them that a script names, though no spec was seen to need them.
        shared: Those of them that hidden cases need too.
        left_out: What stays behind, as nothing needs it.
        withheld: All that stays behind, the answers included.
    """

    going: list[Path]
    only_named: list[Path]
    shared: list[Path]
    left_out: list[Path]
    withheld: list[Path]


def choose_extra_files(course: Course) -> ExtraFiles:
    """UserError if the pack cannot be graded without giving a secret away."""
    drills = drill_files(course.folder)
    usual = {kata.folder / name for kata in course.katas for name in _KATA_FILES}
    others = {*_files_of(course)} - usual - {course.folder / "course.toml", *drills}
    unsure = {file for file in others if not _is_secret_by_place(course, file)}
    functions = [kata.function for kata in course.katas]
    suspect = {file for file in unsure if looks_like_an_answer(file, functions)}
    unsure -= {file for file in suspect if _is_a_model_answer(course, file)}
    for_specs, for_hidden = _needs(course, usual, unsure, others - unsure)
    # Running a spec can miss a file that it rarely reads, and no starter or brief is run.
    harmless = unsure - suspect - for_hidden - for_specs
    named = _named_by_scripts(course, [*drills, *for_specs], harmless)
    linked = {f for k in course.katas for f in linked_from(k.brief, k.folder, harmless)}
    going = for_specs | named | linked
    return ExtraFiles(
        going=sorted(going | {*drills}),
        only_named=sorted(named - linked),
        shared=sorted(for_specs & for_hidden),
        left_out=sorted(unsure - going),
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


def _is_a_model_answer(course: Course, file: Path) -> bool:
    """Whether it has the very code of a kata's model answer, or of a right attempt."""
    try:
        text = read_source(file)
    except UnreadableFile:
        return False
    for kata in course.katas:
        answers = [*kata.folder.glob("fixed.py"), *kata.folder.glob("attempts/accept_*.py")]
        code = essence(text, kata.function)
        if code and any(code == essence(read_source(path), kata.function) for path in answers):
            return True
    return False


def _named_by_scripts(course: Course, more: Collection[Path], files: set[Path]) -> set[Path]:
    """Less those that a hidden.py names. A spec that loads has all that it imports."""
    for kata in (kata for kata in course.katas if (kata.folder / HIDDEN_CASES).exists()):
        files = files - named_in(kata.folder / HIDDEN_CASES, files)
    starters = [kata.folder / "buggy.py" for kata in course.katas]
    specs = [kata.folder / "spec.py" for kata in course.katas]
    found: set[Path] = set()
    unrun = [*starters, *(f for f in more if f.is_relative_to(course.folder / DRILLS_FOLDER))]
    while unrun:
        script = unrun.pop()
        new = imported_by(script, [script.parent, course.folder], files) - found
        found |= new
        unrun += new
    scripts = [path for path in (*starters, *specs, *more, *found) if path.suffix == ".py"]
    data = {file for file in files if file.suffix != ".py"}
    return found.union(*(named_in(script, data) for script in scripts))


def _needs(
    course: Course, given: set[Path], unsure: set[Path], secrets: set[Path]
) -> tuple[set[Path], set[Path]]:
    """Those of the `unsure` files that some spec.py needs, and those that some hidden.py does."""
    for_specs: set[Path] = set()
    for_hidden: set[Path] = set()
    if not unsure:
        return for_specs, for_hidden
    for kata in course.katas:
        if (advice := kata.install_advice) and any(
            unsure & {*files_in(p)} for p in kata.judge_files
        ):
            raise UserError(f"Kata {kata.id} must be run, to see which files it needs.", advice)
    runnable = [kata for kata in course.katas if not kata.install_advice]
    for kata, needs in spec_needs(runnable, course.folder, given, unsure, secrets):
        if needs.only_loaded:
            raise UserError(
                f"Kata {kata.id}: spec.py cannot do without {needs.only_loaded[0]}, "
                "though only hidden cases use its numbers.",
                "Read that file in hidden.py and nowhere else, so that it can stay behind.",
            )
        for_specs |= {course.folder / name for name in needs.of_spec}
        for_hidden |= {course.folder / name for name in needs.of_hidden}
    return for_specs, for_hidden
