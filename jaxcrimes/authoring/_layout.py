"""The mistakes in a pack that show without running anything. Loading it finds the others."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from jaxcrimes.authoring._trials import trials_of
from jaxcrimes.course import HIDDEN_CASES, Course, Kata, UnreadableFile, load_drills, read_source
from jaxcrimes.course.syntax import defines
from jaxcrimes.errors import did_you_mean
from jaxcrimes.grading.checks import CHECKS, checks_for


@dataclass(frozen=True)
class Mistake:
    file: Path
    message: str


def layout_mistakes(course: Course, katas: Sequence[Kata]) -> Iterator[Mistake]:
    load_drills(course.folder)
    listed = {kata.folder for kata in course.katas}
    for settings in sorted(course.folder.glob("*/kata.toml")):
        if settings.parent not in listed and len(katas) == len(course.katas):
            message = f"`katas` does not list the folder {settings.parent.name}. Add it."
            yield Mistake(course.folder / "course.toml", message)
    for kata in katas:
        if course.tracks and course.track_of(kata) is None:
            message = f'No track lists kata {kata.id}. Add "{kata.id}" to the `katas` of one.'
            yield Mistake(course.folder / "course.toml", message)
        if unreadable := list(_unreadable(kata)):
            yield from unreadable
        else:
            yield from _in_settings(kata)
            yield from _in_files(kata)
            yield from _in_attempts(kata)


def _unreadable(kata: Kata) -> Iterator[Mistake]:
    scripts = [*kata.folder.glob("*.py"), *kata.folder.glob("attempts/*.py")]
    for path in [kata.folder / "lesson.md", *sorted(scripts)]:
        try:
            read_source(path)
        except UnreadableFile as error:
            yield Mistake(path, str(error).replace(str(path), "it").capitalize())


def _in_settings(kata: Kata) -> Iterator[Mistake]:
    settings = kata.folder / "kata.toml"
    if not defines(kata.starter, kata.function):
        message = f"`function` is `{kata.function}`, which buggy.py does not define."
        yield Mistake(settings, f"{message} Make the two agree.")


def _in_files(kata: Kata) -> Iterator[Mistake]:
    if kata.solution is None:
        message = "It is missing, so nothing shows that the kata can be solved. Write it."
        yield Mistake(kata.folder / "fixed.py", message)
    if not kata.brief:
        yield Mistake(kata.folder / "lesson.md", "It is empty. Give the story and the contract.")
    for script in filter(Path.exists, (kata.folder / "spec.py", kata.folder / HIDDEN_CASES)):
        try:
            ast.parse(script.read_bytes())
        except (SyntaxError, ValueError) as error:
            place = f"Line {error.lineno}: {error.msg}" if isinstance(error, SyntaxError) else error
            yield Mistake(script, f"{place}. Correct it, and save it as UTF-8.")


def _in_attempts(kata: Kata) -> Iterator[Mistake]:
    trials = {trial.path: trial for trial in trials_of(kata, [], [0])}
    checks = [check.key for check in checks_for(kata)]
    for path in sorted(kata.folder.glob("attempts/[!.]*.py")):
        if (trial := trials.get(path)) is None:
            yield Mistake(path, "Its name must begin with `accept_` or `reject_`.")
        elif (key := trial.failing_check) is None:
            continue
        elif trial.role == "accept":
            yield Mistake(path, "It has a `# Fails:` comment. Remove that, or name it `reject_`.")
        elif key not in CHECKS:
            choices = f"{did_you_mean(key, checks)}This kata's checks are {', '.join(checks)}."
            yield Mistake(path, f"`# Fails: {key}` names no check. {choices}")
