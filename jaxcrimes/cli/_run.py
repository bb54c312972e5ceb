"""`jaxcrimes run`: a program as `python` runs it, and then its diagnosis."""

from __future__ import annotations

import contextlib
import json
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from jaxcrimes.cli._course_option import course_option
from jaxcrimes.cli._program_argument import ProgramCommand, checked_output_path, program_argument
from jaxcrimes.cli._session import chosen_course, typed
from jaxcrimes.records import FORMAT, Diagnosis, to_json
from jaxcrimes.render import report_view, show
from jaxcrimes.script import Program, exit_as_python, own_imports, report_uncaught

if TYPE_CHECKING:
    from jaxcrimes.diagnosis import Investigation


@click.command("run", cls=ProgramCommand)
@click.option("--deep", is_flag=True, help="Also look for the mistakes that raise nothing.")
@click.option(
    "--strict", is_flag=True, help="Exit with 1 if the program succeeds with a certain finding."
)
@click.option(
    "--report",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="Write the findings to this file as JSON.",
)
@program_argument
@course_option
def command(deep: bool, strict: bool, report: Path | None, program: Program) -> None:
    """Run a program as python would, and name the crime if it commits one.

    PROGRAM is a script, `-m MODULE`, `-c CODE`, a folder or zip file, `-` for standard input, or a
    notebook. Everything after it goes to the program. The diagnosis goes to standard error, and the
    exit status is the program's.
    """
    report = checked_output_path(report, program, "--report", "report.json")
    course, process = chosen_course(), os.getpid()
    investigations: list[Investigation] = []

    def investigating() -> Investigation:
        from jaxcrimes.diagnosis import Investigation

        investigations.append(Investigation(deep))
        return investigations[0]

    error = program.run(investigating)
    diagnosis = investigations[0].diagnosis if investigations else Diagnosis()
    failure = None if isinstance(error, SystemExit) else error
    status = report_uncaught(error) if error else 0
    # A process that the program forked comes back here too.
    if os.getpid() == process:
        with own_imports():
            if report:
                exception = type(failure).__name__ if failure else None
                document = {"format": FORMAT, "exception": exception, **to_json(diagnosis)}
                report.write_text(json.dumps(document, indent=2), encoding="utf-8")
            view = report_view(diagnosis, course.first_katas, typed)
            if view and sys.__stderr__ and not sys.__stderr__.closed:
                with contextlib.suppress(OSError, ValueError):
                    sys.stdout.flush()
                print(file=sys.__stderr__)
                show(view, sys.__stderr__)
    is_guilty = any(each.is_certain for each in diagnosis.findings)
    exit_as_python(error, status or int(strict and is_guilty))
