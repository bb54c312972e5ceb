"""Checks files with a sign of life, shows a verdict, and says what to type next."""

from __future__ import annotations

import contextlib
import importlib
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from jaxcrimes.cli._session import say, typed
from jaxcrimes.course import Kata
from jaxcrimes.records import Verdict
from jaxcrimes.render import (
    CORE_IS_DONE,
    markdown_view,
    new_console,
    not_judged,
    short_path,
    show,
    verdict_view,
)
from jaxcrimes.study import Study


def waiting(text: str) -> contextlib.AbstractContextManager[object]:
    console = new_console(sys.stderr)
    return console.status(text, spinner="line") if console.is_terminal else contextlib.nullcontext()


def checked(
    study: Study, answers: Sequence[tuple[Kata, Path]], seed: int, timeout: float, reuse: bool
) -> Iterator[tuple[Kata, Verdict]]:
    # What recording and showing a verdict import, while the grader is loading JAX in any case.
    for name in ("filelock", "rich.markdown"):
        importlib.import_module(name)
    with contextlib.closing(study.check(answers, seed, timeout, reuse)) as verdicts:
        for number, (kata, _) in enumerate(answers, start=1):
            count = f" ({number} of {len(answers)})" if len(answers) > 1 else ""
            with waiting(f"Checking kata {kata.id}{count}"):
                verdict = next(verdicts)
            yield kata, verdict


def announce_changed_starter(study: Study, kata: Kata) -> None:
    if study.progress.starter_has_changed(kata):
        say(
            f"The starter of kata {kata.id} has changed since you began it. Your file is "
            f"untouched; {typed('reset', kata.id)} takes the new one and keeps a backup.",
            "yellow",
        )


def announce_absent_packages(study: Study) -> bool:
    """True if an unsolved kata waits for one."""
    unsolved = (kata for kata in study.course.katas if not study.has_passed(kata))
    waiting = [advice for kata in unsolved if (advice := kata.install_advice)]
    for advice in waiting:
        say(advice, "yellow")
    return bool(waiting)


def say_nothing_is_left(study: Study) -> None:
    other = "other " if announce_absent_packages(study) else ""
    say(f"Every {other}kata is solved. See your score with {typed('grade')}.", "bold green")


def announce_core(study: Study) -> None:
    if study.course.is_core_done(study.has_passed):
        say(CORE_IS_DONE, "bold green")


def say_heading(study: Study, kata: Kata) -> None:
    say(kata.heading, "bold")
    for track in study.course.sections:
        if track.name and kata in track.katas:
            say(f"{track.title}: {track.katas.index(kata) + 1} of {len(track.katas)}", "dim")
    say()


def show_verdict(verdict: Verdict) -> None:
    show(verdict_view(verdict))
    say()


def say_what_next(study: Study, kata: Kata, verdict: Verdict) -> None:
    announce_changed_starter(study, kata)
    is_own = Path(verdict.file) == study.workspace.file_for(kata)
    if verdict.passed:
        say(f"Kata {kata.id} passed.\n", "bold green")
        if kata.afterword:
            show(markdown_view(kata.afterword))
            say()
        if is_own and kata.solution is not None:
            say(f"Compare with the model answer: {typed('solution', kata.id)}")
        if is_own and (track := study.course.track_of(kata)) and track.is_core:
            announce_core(study)
        if is_own and (following := study.first_unsolved(kata)):
            track = study.course.track_of(following)
            is_new = track and track != study.course.track_of(kata)
            place = f", in the track {track.title}" if track and is_new else ""
            say(f"Next: {typed('kata', following.id)}{place}")
        elif is_own and not announce_absent_packages(study):
            say("That was the last one: every kata is solved.")
        return
    if advice := not_judged(verdict):
        say(advice, "bold yellow")
        return
    if kata.install_advice:
        say(kata.install_advice, "bold yellow")
        if verdict.doubt:
            return
    if verdict.status == "missing":
        say(f"Start it with {typed('kata', kata.id)}.")
        return
    file = short_path(verdict.file)
    say(f"Next: edit {file}, then run {typed('grade', kata.id if is_own else file)}.", "bold")
    if verdict.checks[0].status == "failed" and is_own:
        say(f"To start again, and keep a backup: {typed('reset', kata.id)}")
    elif not verdict.findings and (kata.is_capstone or verdict.untouched):
        say(f"Stuck? {typed('hint', kata.id)}")
    else:
        crime = verdict.findings[0].crime if verdict.findings else kata.crime_slug
        more = f" or {typed('explain', crime)}" if crime else ""
        say(f"Stuck? {typed('hint', kata.id)}{more}")
        target = kata.id if is_own else file
        say(f"Look inside: {typed('trace', target)} or {typed('debug', target)}")
