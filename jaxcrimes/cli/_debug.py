"""`jaxcrimes debug`: the learner's function on a failing input, in this terminal."""

from __future__ import annotations

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from jaxcrimes.cli._course_option import course_option
from jaxcrimes.cli._feedback import show_verdict, waiting
from jaxcrimes.cli._session import open_study, say, typed
from jaxcrimes.cli._timeout_option import timeout_option
from jaxcrimes.errors import UsageError, UserError
from jaxcrimes.render import short_path
from jaxcrimes.script import run_script
from jaxcrimes.study import fresh_seed

if TYPE_CHECKING:
    from jaxcrimes.grading import FailingCall

# What these checks find is in the trace, and no value shows it.
_SEEN_IN_A_TRACE = ("pure", "jit", "graph")


@click.command("debug")
@click.argument("target", metavar="ID")
@click.option(
    "--script",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="Write the call as a program for your editor's debugger, and do not run it.",
)
@click.option(
    "--seed", type=click.IntRange(min=0), metavar="N", help="Use the inputs of an earlier grading."
)
@timeout_option("Seconds allowed for finding the input.")
@course_option
def command(target: str, script: Path | None, seed: int | None, timeout: float) -> None:
    """Call your function here, on the smallest input that it fails on.

    It runs without jit and without a time limit, so `print` shows real values, inside `scan` and
    the other loops too, and `breakpoint()` stops. The exit status is 1 if the call raises.
    """
    from jaxcrimes.grading import Grader, failing_call

    study = open_study()
    (kata, path), *_ = study.resolve([target])
    if not path.exists():
        cause = f"{short_path(str(path))} does not exist."
        raise UserError(cause, f"Start it with {typed('kata', kata.id)}.")
    if script:
        katas_files = [study.workspace.file_for(each) for each in study.course.katas]
        _refuse_to_overwrite(script, katas_files)
    submission = study.read(kata, path)
    seeds = (seed, study.last_seed(submission), fresh_seed())
    seed = next(each for each in seeds if each is not None)
    with Grader(timeout) as grader, waiting("Looking for a failing input"):
        call = failing_call(grader, submission, seed)
    say(f"{kata.heading} ({'recorded inputs' if kata.is_recorded else f'seed {seed}'})\n", "bold")
    if (failed := call.verdict.failed_check) and failed.key == "load":
        show_verdict(call.verdict)
        raise UserError("There is no function to call yet.", "Mend this first.")

    # As in grading. It must be set before JAX is imported.
    os.environ.setdefault("JAX_PLATFORMS", "cpu")
    from jaxcrimes.debugging import about, announcement, debug_script, run_call

    say(about(call))
    source = debug_script(kata, call, f"{kata.heading}\n{about(call)}")
    if script:
        script.parent.mkdir(parents=True, exist_ok=True)
        script.write_text(source, encoding="utf-8")
        say(f"\nWrote {script}. Run it with Python, or open it in your editor's debugger.", "bold")
        return
    say(f"\n{announcement(kata, call)}\n")
    status = run_call(source, run_script)
    _say_what_next(call, target)
    sys.exit(status)


def _refuse_to_overwrite(script: Path, katas_files: list[Path]) -> None:
    advice = "Give `--script` a new name, such as debug_call.py."
    if script.resolve() in [path.resolve() for path in katas_files]:
        raise UsageError(f"{script} is the name of a kata's own file.", advice)
    if os.path.lexists(script):
        raise UsageError(f"{script} exists already, and is left as it is.", advice)


def _say_what_next(call: FailingCall, target: str) -> None:
    failed = call.verdict.failed_check
    if failed and failed.key in _SEEN_IN_A_TRACE:
        say(f"\nNext: see what the tracer sees with {typed('trace', target)}.", "bold")
    elif failed:
        say("\nNext: look around with `print(...)` or `breakpoint()`, and run this again.", "bold")
