"""`jaxcrimes class`: grades a class here, or builds an autograder for Gradescope."""

from __future__ import annotations

import contextlib
import math
import sys
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from jaxcrimes.cli._course_option import course_option
from jaxcrimes.cli._grade import positive_seconds, waiting_for_packages
from jaxcrimes.cli._session import chosen_course, say, warn
from jaxcrimes.course import Course, Kata
from jaxcrimes.errors import UsageError
from jaxcrimes.grading import parse_weights
from jaxcrimes.render import new_console
from jaxcrimes.study import fresh_seed

if TYPE_CHECKING:
    from jaxcrimes.classroom import Assignment, Batch, Summary
    from jaxcrimes.classroom.intake import Entries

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


_weights_option = click.option(
    "--weights",
    metavar="CHECK=N,...",
    callback=lambda context, parameter, text: None if text is None else parse_weights(text),
    help="Give partial credit for the checks that an answer passes, such as jit=1,values=3.",
)


def _percentage(
    context: click.Context, parameter: click.Parameter, text: str | None
) -> float | None:
    if text is None:
        return None
    with contextlib.suppress(ValueError):
        if 0 <= (number := float(text.removesuffix("%"))) <= 100:
            return number
    raise click.BadParameter("give a percentage from 0 to 100, such as 10.")


def _above_zero(
    context: click.Context, parameter: click.Parameter, number: float | None
) -> float | None:
    if number is not None and not 0 < number < math.inf:
        raise click.BadParameter("give a number above 0.")
    return number


def _encoding(context: click.Context, parameter: click.Parameter, name: str | None) -> str | None:
    try:
        b"name".decode(name or "ascii", errors="ignore")
    except LookupError:
        raise click.BadParameter(f"there is no encoding {name}. Try cp850, cp932 or gbk.") from None
    return name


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
@click.option(
    "--update",
    is_flag=True,
    help="Merge this run into the results in DIR, and list each mark that changed.",
)
@click.option(
    "--marks",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Your own marks: a sheet with the columns name or id, kata, score and comment.",
)
@click.option(
    "--roster",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Who is enrolled: a sheet with name or id, a gradebook export, or Moodle's worksheet.",
)
@click.option(
    "--late-penalty",
    metavar="PERCENT",
    callback=_percentage,
    help="Take this share off late submissions.",
)
@_weights_option
@click.option(
    "--out-of",
    type=float,
    metavar="POINTS",
    callback=_above_zero,
    help="Scale the total for Canvas or Moodle to the points that the assignment is worth there.",
)
@click.option(
    "--assignment",
    "column",
    metavar="TITLE",
    help="The assignment's column in Canvas's gradebook. By default, the pack's title.",
)
@click.option(
    "--entries",
    type=click.Choice(["students", "sections"]),
    help="What the folders or zips in PATH are, when that is unclear.",
)
@click.option(
    "--zip-encoding",
    metavar="NAME",
    callback=_encoding,
    help="The encoding of file names in zips from older Windows tools, such as cp850 or gbk.",
)
@course_option
def _grade(
    path: Path,
    out: Path,
    katas: str | None,
    jobs: int | None,
    timeout: float,
    seed: int | None,
    update: bool,
    marks: Path | None,
    roster: Path | None,
    late_penalty: float | None,
    weights: dict[str, float] | None,
    out_of: float | None,
    column: str | None,
    entries: Entries | None,
    zip_encoding: str | None,
) -> None:
    """Grade a zip from Canvas, Moodle or Blackboard, or a folder with an entry for each student.

    The exit status is 0 if every answer got a score, whatever it is.
    """
    from jaxcrimes.classroom import Options, Policy, default_jobs, open_batch

    policy = Policy(late_penalty, weights, out_of, column)
    options = Options(update, katas is not None, policy, marks, roster, entries, zip_encoding)
    assignment = _assignment(katas, timeout)
    for kata in waiting_for_packages(assignment.katas) if katas is None else ():
        warn(kata.install_advice or "", "Left out:")
        assignment = replace(assignment, katas=tuple(k for k in assignment.katas if k != kata))
    with open_batch(path, out, assignment, seed, fresh_seed(), options) as batch:
        _introduce(batch)
        try:
            with _progress(batch.answer_count) as advance:
                summary = batch.run(jobs or default_jobs(), advance)
        except KeyboardInterrupt:
            warn("What was graded is saved.", "\nInterrupted.", "Run the same command to resume.")
            sys.exit(130)
    _conclude(summary, out)


def _introduce(batch: Batch) -> None:
    plan, download = batch.plan, batch.plan.download
    origin = "" if download.layout == "plain" else f" from {download.layout}"
    students, katas = counted(len(download.students), "student"), counted(len(plan.katas), "kata")
    version = plan.assignment.course.version
    say(f"Grading {students}{origin} on {katas} (seed {batch.seed}), pack version {version}.")
    if plan.remembered:
        say(f"Kept from the last run: {', '.join(plan.remembered)}.")
    for warning in plan.warnings:
        warn(warning)
    if download.left_out:
        warn(f"These belong to no student, and are left out: {', '.join(download.left_out[:10])}")
    if download.garbled:
        warn(
            f"The zip does not say how its names are encoded. One reads {download.garbled[0]}.",
            next_step="If that is garbled, give `--zip-encoding`, such as cp850, cp932 or gbk.",
        )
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
    if summary.changes:
        say(f"\nMarks that changed: {counted(len(summary.changes), 'student')}", "bold")
        for line in summary.changes:
            say(f"  {line}")
    elif summary.changes is not None:
        say("No mark changed.")
    if review := tally.to_review:
        say(f"\nFor a human look: {counted(len(review), 'submission')}", "bold")
        for row in review[:10]:
            more = f" (and {len(row.review) - 1} more)" * (len(row.review) > 1)
            say(f"  {row.person.name}: {row.review[0][:300]}{more}")
        if len(review) > 10:
            say("  The report has the rest.")
    if review or summary.changes:
        say()
    for notice in summary.notices:
        warn(notice)
    for backup in summary.backups:
        warn(
            f"A sheet had been edited. Your version is now {backup}.",
            next_step="To keep a mark of your own through every regrade, give it with `--marks`.",
        )
    if summary.kept:
        advice = " To merge a run into them, give `--update`." * (summary.changes is None)
        say(f"The earlier results are kept in {summary.kept}.{advice}")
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
@_weights_option
@click.option(
    "--minutes",
    default=10,
    show_default=True,
    type=click.IntRange(min=1),
    help="The time limit that the assignment has on Gradescope, which allows up to 40.",
)
@click.option(
    "--cpus",
    default=0.5,
    show_default=True,
    callback=_above_zero,
    help="The CPUs that it has there. With less than one, --timeout is stretched to match.",
)
@course_option
def _gradescope(
    out: Path,
    katas: str | None,
    timeout: float,
    weights: dict[str, float] | None,
    minutes: int,
    cpus: float,
) -> None:
    """Check the model answers, and build an autograder to upload to Gradescope."""
    from jaxcrimes.classroom.gradescope import Settings, build_autograder

    assignment = _assignment(katas, timeout)
    settings = Settings.of(assignment, minutes, cpus, weights)
    for warning in build_autograder(assignment, out, settings):
        warn(warning)
    say(f"Wrote {out}, which grades {counted(len(assignment.katas), 'kata')}.")
    if len(assignment.katas) * settings.answer_seconds > settings.run_seconds:
        warn(
            f"Each answer may take {settings.answer_seconds:g} s, so a submission with many "
            f"endless loops would outlast {counted(minutes, 'minute')} and get no total.",
            next_step="To rule that out, raise `--minutes` or `--cpus`, or lower `--timeout`.",
        )
    say(
        f"Next: upload it to a programming assignment worth {assignment.max_score} points, with "
        f"a time limit of {counted(minutes, 'minute')} and {cpus:g} CPU."
    )
