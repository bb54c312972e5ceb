"""`jaxcrimes profile`: a program as `python` runs it, and then where its time and memory went."""

from __future__ import annotations

import contextlib
import functools
import os
import sys
from dataclasses import replace
from pathlib import Path

import click

from jaxcrimes.cli._course_option import course_folder, course_option
from jaxcrimes.cli._program_argument import ProgramCommand, checked_output_path, program_argument
from jaxcrimes.cli._report_file import write_report
from jaxcrimes.cli._running_diagnosis import show_after_output, with_cell_numbers
from jaxcrimes.cli._session import chosen_course, typed_for
from jaxcrimes.errors import UsageError
from jaxcrimes.profile_records import Profile
from jaxcrimes.profiling import LEAST_SECONDS, Profiler
from jaxcrimes.records import Diagnosis, to_json
from jaxcrimes.render import profile_page, profile_view
from jaxcrimes.script import Program, Termination, exit_as_python, own_imports, report_uncaught

_FILE = click.Path(dir_okay=False, path_type=Path)


@click.command("profile", cls=ProgramCommand)
@click.option(
    "--report", type=_FILE, metavar="FILE", help="Write the profile to this file as JSON."
)
@click.option(
    "--html", type=_FILE, metavar="FILE", help="Write a page with the cost beside each line."
)
@click.option(
    "--least-seconds",
    type=click.FloatRange(min=0),
    default=LEAST_SECONDS,
    show_default=True,
    metavar="S",
    help="The least time that a finding must cost. Lower it for a shortened run.",
)
@program_argument
@course_option
def command(report: Path | None, html: Path | None, least_seconds: float, program: Program) -> None:
    """Run a program once, and show which of its lines cost the time and the memory.

    PROGRAM is what `jaxcrimes run` takes, and everything after it goes to the program. The profile
    goes to standard error, and the exit status is the program's.
    """
    report = checked_output_path(report, program, "--report", "profile.json")
    html = checked_output_path(html, program, "--html", "profile.html")
    if report and report == html:
        raise UsageError("`--report` and `--html` name the same file.", "Give each its own.")
    katas, typed = chosen_course().first_katas, functools.partial(typed_for, course_folder())
    profiler, process = Profiler(), os.getpid()

    def conclude(profile: Profile, status: str, error: BaseException | None = None) -> None:
        profile = replace(profile, diagnosis=with_cell_numbers(profile.diagnosis, program))
        show_after_output(profile_view(profile, katas, typed))
        if report:
            failure, rest = None if isinstance(error, SystemExit) else error, to_json(profile)
            head = {"status": status, "exception": type(failure).__name__ if failure else None}
            write_report(report, head | rest.pop("diagnosis") | rest)
        if html:
            html.write_text(profile_page(profile, " ".join(program.words)), encoding="utf-8")

    def conclude_early(was_signalled: bool) -> None:
        with own_imports():
            conclude(
                profiler.profile(None, least_seconds), "terminated" if was_signalled else "ended"
            )

    if report:
        write_report(report, {"status": "running", "exception": None, **to_json(Diagnosis())})
    termination = Termination(conclude_early)
    termination.start()
    with profiler.sampling():
        error = program.run(profiler.hearing_jax)
    termination.stop()
    # A process that the program forked comes back here too.
    with own_imports():
        profile = profiler.profile(error, least_seconds) if os.getpid() == process else None
    status = report_uncaught(error) if error else 0
    if profile:
        with own_imports():
            with contextlib.suppress(OSError, ValueError, AttributeError):
                sys.stdout.flush()
            conclude(profile, "ended", error)
    exit_as_python(error, status)
