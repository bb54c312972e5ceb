from __future__ import annotations

import contextlib
import sys
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from jaxcrimes.cli._grade import positive_seconds
from jaxcrimes.cli._session import chosen_course, course_option, say, warn
from jaxcrimes.course import Course, Kata
from jaxcrimes.errors import UsageError
from jaxcrimes.render import new_console
from jaxcrimes.study import fresh_seed

if TYPE_CHECKING:
    from jaxcrimes.classroom import Assignment, Batch, Summary

_SECONDS_BETWEEN_LINES = 10

katas_option = click.option(
    "--katas", metavar="ID,ID", help="Only these katas, not the whole course."
)
timeout_option = click.option(
    "--timeout",
    default=30.0,
    show_default=True,
    metavar="S",
    callback=positive_seconds,
    help="Seconds allowed for each answer.",
)


def chosen_katas(course: Course, ids: str | None) -> tuple[Kata, ...]:
    if ids is None:
        return course.katas
    if not (chosen := [course.kata(word) for word in ids.replace(",", " ").split()]):
        raise UsageError("`--katas` names no kata.", "Give ids such as `--katas 1,2,3b`.")
    return tuple(dict.fromkeys(chosen))


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def _assignment(ids: str | None, timeout: float) -> Assignment:
    from jaxcrimes.classroom import Assignment

    course = chosen_course()
    return Assignment(course, chosen_katas(course, ids), timeout)


@click.group("class")
@course_option
def command() -> None:
    """Grade a whole class, here or on Gradescope."""


@command.command("grade")
@click.argument("path", type=click.Path(path_type=Path))
@click.option(
    "--out",
    required=True,
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="The folder for the results. Give the same one again to resume.",
)
@katas_option
@click.option(
    "--jobs",
    type=click.IntRange(min=1),
    metavar="N",
    help="Students graded at once. By default, one for each core.",
)
@timeout_option
@click.option(
    "--seed",
    type=click.IntRange(min=0),
    metavar="N",
    help="The seed of the inputs. By default, that of the last run into DIR, or a new one.",
)
@course_option
def _grade(
    path: Path, out: Path, katas: str | None, jobs: int | None, timeout: float, seed: int | None
) -> None:
    """Grade a Canvas zip, a Moodle zip, or a folder or zip with one entry for each student.

    The exit status is 0 if every answer got a verdict, whatever the marks.
    """
    from jaxcrimes.classroom import default_jobs, open_batch

    assignment = _assignment(katas, timeout)
    with open_batch(path, out, assignment, seed, fresh_seed()) as batch:
        _introduce(batch, assignment)
        try:
            with _progress(len(batch.roster.students) * len(assignment.katas)) as advance:
                summary = batch.run(jobs or default_jobs(), advance)
        except KeyboardInterrupt:
            warn("What was graded is saved.", "\nInterrupted.", "Run the same command to resume.")
            sys.exit(130)
    _conclude(summary, out)


def _introduce(batch: Batch, assignment: Assignment) -> None:
    roster = batch.roster
    origin = "" if roster.layout == "plain" else f" from {roster.layout}"
    students, katas = counted(len(roster.students), "student"), len(assignment.katas)
    say(f"Grading {students}{origin} on {counted(katas, 'kata')} (seed {batch.seed}).")
    if roster.left_out:
        warn(f"These belong to no student, and are left out: {', '.join(roster.left_out[:10])}")
    if batch.isolation.sandbox:
        say("Students' code runs in a bubblewrap sandbox.")
    else:
        warn(
            f"There is no sandbox, because {batch.isolation.why_not}. Students' code runs with "
            "process limits only: it can use the network, and read and change your files.",
            next_step="To confine it, grade on Linux with the `bubblewrap` package installed.",
        )


def _conclude(summary: Summary, out: Path) -> None:
    tally = summary.tally
    if summary.recalled:
        say(f"Resumed: {counted(summary.recalled, 'verdict')} came from an earlier run.")
    if tally.median is not None:
        say(f"The median score is {tally.median:g} of {tally.assignment.max_score}.")
    if review := tally.to_review:
        say(f"\nFor a human look: {counted(len(review), 'submission')}", "bold")
        for row in review[:10]:
            more = f" (and {len(row.review) - 1} more)" * (len(row.review) > 1)
            say(f"  {row.name}: {row.review[0][:300]}{more}")
        say("  The report has the rest.\n" if len(review) > 10 else "")
    for backup in summary.backups:
        warn(f"A sheet had been edited. Your version is now {backup}.")
    say(f"Wrote {', '.join(summary.written)} to {out}. Start with {out / summary.written[0]}.")
    if tally.ungraded:
        cause = f"The grader failed on {counted(tally.ungraded, 'answer')}, now marked `ungraded`."
        warn(cause, "Error:", "Put right what the report names, and run the same command again.")
        sys.exit(1)


@contextlib.contextmanager
def _progress(total: int) -> Iterator[Callable[[bool], None]]:
    """A bar on a terminal, and a line now and then elsewhere."""
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn

    console, lock = new_console(sys.stderr), threading.Lock()
    columns = BarColumn(), MofNCompleteColumn(), TextColumn("answers, {task.description}")
    bar = Progress(*columns, console=console, transient=True, disable=not console.is_terminal)
    task = bar.add_task("starting", total=total)
    started = last_line = time.monotonic()
    done = graded = 0

    def advance(is_recalled: bool) -> None:
        nonlocal done, graded, last_line
        with lock:
            # A recalled verdict takes no time, so it says nothing about the rest.
            done, graded, now = done + 1, graded + (not is_recalled), time.monotonic()
            minutes, seconds = divmod(round((now - started) / max(graded, 1) * (total - done)), 60)
            left = f"about {minutes}:{seconds:02} left" if graded else "resuming"
            bar.update(task, completed=done, description=left)
            if bar.disable and (now - last_line > _SECONDS_BETWEEN_LINES or done == total):
                console.print(f"{done}/{total} answers" + f", {left}" * (done < total))
                last_line = now

    with contextlib.nullcontext() if bar.disable else bar:
        yield advance


@command.command("gradescope")
@click.option(
    "--out",
    required=True,
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE.zip",
    help="The zip to write.",
)
@katas_option
@timeout_option
@course_option
def _gradescope(out: Path, katas: str | None, timeout: float) -> None:
    """Build an autograder to upload to Gradescope."""
    from jaxcrimes.classroom.gradescope import build_autograder

    assignment = _assignment(katas, timeout)
    build_autograder(assignment, out)
    say(f"Wrote {out}, which grades {counted(len(assignment.katas), 'kata')}.")
    say(f"Next: upload it to a programming assignment worth {assignment.max_score} points.")
