"""`jaxcrimes run`: a program as `python` runs it, with its diagnosis."""

from __future__ import annotations

from pathlib import Path

import click

from jaxcrimes.cli._course_option import course_option
from jaxcrimes.cli._program_argument import ProgramCommand, checked_output_path, program_argument
from jaxcrimes.cli._running_diagnosis import RunningDiagnosis
from jaxcrimes.script import Program, exit_as_python, report_uncaught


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
@click.option(
    "--save-inputs",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="Save the inputs of the call that made the first NaN, as .npz. It implies --deep.",
)
@program_argument
@course_option
def command(
    deep: bool, strict: bool, report: Path | None, save_inputs: Path | None, program: Program
) -> None:
    """Run a program as python would, and name the crime if it commits one.

    PROGRAM is a script, `-m MODULE`, `-c CODE`, a folder or zip file, `-` for standard input, or a
    notebook. Everything after it goes to the program. The diagnosis goes to standard error, and the
    exit status is the program's.
    """
    report = checked_output_path(report, program, "--report", "report.json")
    inputs = checked_output_path(save_inputs, program, "--save-inputs", "inputs.npz")
    running = RunningDiagnosis(program, deep or bool(inputs), report, inputs)
    error = program.run(running.begin)
    status = report_uncaught(error) if error else 0
    is_guilty = any(finding.is_certain for finding in running.finish(error).findings)
    exit_as_python(error, status or int(strict and is_guilty))
