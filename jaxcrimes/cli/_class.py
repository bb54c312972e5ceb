"""`jaxcrimes class`: grades a class here, or builds an autograder for Gradescope."""

from __future__ import annotations

import contextlib
import dataclasses
import math
import shlex
import sys
import threading
import time
import zoneinfo
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from jaxcrimes.cli._course_option import course_folder, course_option
from jaxcrimes.cli._grade import waiting_for_packages
from jaxcrimes.cli._session import chosen_course, say, warn
from jaxcrimes.cli._timeout_option import positive_seconds
from jaxcrimes.course import Course, Kata, load_course
from jaxcrimes.errors import UsageError
from jaxcrimes.grading import parse_weights
from jaxcrimes.render import new_console

if TYPE_CHECKING:
    from jaxcrimes.classroom import Batch, Summary

_SECONDS_BETWEEN_LINES = 10
_MOST_WARNINGS = 12
_REMEMBERED = (
    *("katas", "timeout", "roster", "late-penalty", "weights"),
    *("out-of", "assignment", "zip-encoding", "handout", "groups"),
    *("due", "time-zone", "grace", "late-per-day", "late-cap"),
)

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


_handout_option = click.option(
    "--handout",
    metavar="NAME",
    help="The name of the students' copy of the pack, for the commands in their feedback. "
    "By default, handout.",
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


def _due(context: click.Context, parameter: click.Parameter, text: str | None) -> str | None:
    from jaxcrimes.classroom.intake import UnclearTime, time_in

    try:
        return None if text is None else time_in(text, is_deadline=True)
    except UnclearTime as error:
        raise click.BadParameter(". ".join(error.args)) from None


def _minutes(context: click.Context, parameter: click.Parameter, text: str | None) -> int | None:
    from jaxcrimes.classroom.intake import minutes_in

    if text is None or (minutes := 0 if text == "0" else minutes_in(text)) is not None:
        return None if text is None else minutes
    raise click.BadParameter("give a length with its unit, such as 15m, 2h or 1d.")


def _zone(context: click.Context, parameter: click.Parameter, name: str | None) -> str | None:
    if name is None:
        return None
    # EST and its like are zones too, but ones whose clocks never change.
    zones = {z.casefold(): z for z in zoneinfo.available_timezones() if "/" in z or z == "UTC"}
    if zone := zones.get(name.casefold().replace(" ", "_")):
        return zone
    raise click.BadParameter("give a zone by its city, such as America/New_York, or UTC.")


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


@click.group("class")
@course_option
def command() -> None:
    """Grade a whole class, here or on Gradescope."""


@command.command("grade")
@click.argument("path", required=False, type=click.Path(path_type=Path))
@click.option(
    "--out",
    required=True,
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="The assignment's folder. It keeps every submission, setting and mark.",
)
@katas_option
@click.option(
    "--jobs",
    type=click.IntRange(min=1),
    metavar="N",
    help="Students graded at once. By default, one for each core.",
)
@click.option(
    "--timeout",
    type=float,
    metavar="S",
    callback=_above_zero,
    help="Seconds allowed for each answer. At first, 30.",
)
@click.option(
    "--seed",
    type=click.IntRange(min=0),
    metavar="N",
    help="The seed of the inputs. By default, that of the last run into DIR, or a new one.",
)
@click.option(
    "--update",
    is_flag=True,
    help="Add to DIR a download, or katas, that are only a part of the whole.",
)
@click.option(
    "--start-again",
    is_flag=True,
    help="Set aside the submissions and settings in DIR, and start from this download.",
)
@click.option(
    "--forget",
    multiple=True,
    metavar="FLAG",
    type=click.Choice(_REMEMBERED),
    help=f"Drop a setting that DIR keeps: {', '.join(_REMEMBERED)}.",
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
@click.option(
    "--due", metavar="TIME", callback=_due, help='The due time, such as "2026-03-14 23:59".'
)
@click.option(
    "--time-zone",
    metavar="NAME",
    callback=_zone,
    help="The zone of every time that has no offset, such as Europe/Berlin.",
)
@click.option(
    "--grace",
    metavar="LENGTH",
    callback=_minutes,
    help="How long after the due time work is still on time, such as 15m or 2h.",
)
@click.option(
    "--late-per-day",
    metavar="PERCENT",
    callback=_percentage,
    help="Take this share off for each day, or part of one, after that.",
)
@click.option(
    "--late-cap", metavar="PERCENT", callback=_percentage, help="The most that lateness can cost."
)
@click.option(
    "--groups",
    is_flag=True,
    default=None,
    help="One member's submission counts for all who share their `group` in the roster.",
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
@_handout_option
@click.option(
    "--no-sandbox",
    is_flag=True,
    help="Run students' code unconfined. Without this, a run that has no sandbox is refused.",
)
@course_option
def _grade(
    out: Path,
    katas: str | None,
    jobs: int | None,
    **flags: Any,
) -> None:
    """Grade a zip from Canvas, Moodle or Blackboard, or a folder with an entry for each student.

    Without PATH, grade the submissions that DIR keeps. A setting that is not given is as it was in
    the last run. The exit status is 0 if every answer got a score, whatever it is.
    """
    from jaxcrimes.classroom import Policy, Request, default_jobs, open_batch, stored_course

    course = load_course(course_folder() or (None if flags["start_again"] else stored_course(out)))
    course.require_oracles("grade a class")
    settings = {field.name for field in dataclasses.fields(Policy)} - {"roster", "marks"}
    request = Request(
        out,
        course,
        katas=None if katas is None else chosen_katas(course, katas),
        left_out=waiting_for_packages(course.katas),
        policy=Policy(**{name: flags.pop(name) for name in settings}),
        **flags,
    )
    with open_batch(request) as batch:
        _introduce(batch)
        try:
            with _progress(batch.answer_count) as advance:
                summary = batch.run(jobs or default_jobs(), advance)
        except KeyboardInterrupt:
            warn("What was graded is saved.", "\nInterrupted.", "Run the same command to resume.")
            sys.exit(130)
    _conclude(summary, out)


def _introduce(batch: Batch) -> None:
    plan, download, course = batch.plan, batch.plan.download, batch.plan.assignment.course
    origin = f" from {download.layout}" if download and download.layout != "plain" else ""
    students = counted(len(plan.ledger.students), "student")
    katas, seed = counted(len(plan.assignment.katas), "kata"), plan.ledger.settings.seed
    say(f"Grading {students}{origin} on {katas} (seed {seed}), pack version {course.version}.")
    remembered = ["`--course`"] * bool(plan.ledger.pack.folder and not course_folder())
    if remembered := remembered + plan.remembered:
        say(f"Kept from the last run: {', '.join(remembered)}.")
    for warning in plan.warnings[:_MOST_WARNINGS]:
        warn(warning)
    if more := len(plan.warnings[_MOST_WARNINGS:]):
        warn(f"And {more} more like these.")
    if download and download.left_out:
        warn(f"These belong to no student, and are left out: {', '.join(download.left_out[:10])}")
    if download and download.garbled:
        warn(
            f"The zip does not say how its names are encoded. One reads {download.garbled[0]}.",
            next_step="If that is garbled, run this again with `--start-again` and "
            "`--zip-encoding`, such as cp850, cp932 or gbk.",
        )
    if batch.isolation.sandbox:
        say("Students' code runs in a bubblewrap sandbox.")
    else:
        warn(
            f"There is no sandbox, because {batch.isolation.why_not}. Students' code runs with "
            "process limits only: it can use the network, and read and change your files."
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
        say(f"The earlier results are kept in {summary.kept}.")
    say(f"Wrote {', '.join(summary.written)} to {out}. Start with {out / summary.written[0]}.")
    if tally.unmarked:
        say(f"Until the written parts are marked, {tally.unmarked} of the totals are incomplete.")
        for sheet in (out / name for name in summary.to_fill_in):
            command = shlex.join(["--out", str(out), "--marks", str(sheet)])
            say(f"Next: fill in {sheet}, and run `jaxcrimes class grade {command}`.")
    if tally.ungraded:
        cause = f"{counted(tally.ungraded, 'answer')} could not be judged, and got no score."
        advice = (
            "Put right what the report names and run the same command again, or give `--marks`."
        )
        warn(cause, "Error:", advice)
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
@_handout_option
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
    handout: str | None,
    minutes: int,
    cpus: float,
) -> None:
    """Check the model answers, and build an autograder to upload to Gradescope."""
    from jaxcrimes.classroom import Assignment
    from jaxcrimes.classroom.gradescope import Settings, build_autograder

    course = chosen_course()
    course.require_oracles("grade a class")
    assignment = Assignment(course, chosen_katas(course, katas), timeout)
    settings = Settings.of(assignment, minutes, cpus, weights, handout)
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
        f"Next: upload it to a programming assignment worth {assignment.code_points} points, with "
        f"a time limit of {counted(minutes, 'minute')} and {cpus:g} CPU."
    )
    if assignment.written:
        say("Then enable manual grading there, and add a question to its outline for each of:")
    for kata, part in assignment.written:
        say(f"  {part.title} (kata {kata.id}), worth {part.points:g}")
