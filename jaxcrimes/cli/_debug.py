"""`jaxcrimes debug`: the learner's function on a failing input, in this terminal."""

from __future__ import annotations

import bdb
import os
import sys
import tempfile
import traceback
from pathlib import Path
from typing import TYPE_CHECKING

import click

from jaxcrimes.cli._course_option import course_option
from jaxcrimes.cli._feedback import show_verdict, waiting
from jaxcrimes.cli._grade import positive_seconds
from jaxcrimes.cli._session import open_study, say, typed
from jaxcrimes.errors import UsageError, UserError
from jaxcrimes.render import printable, short_path
from jaxcrimes.script import run_script
from jaxcrimes.source import is_user_file
from jaxcrimes.study import fresh_seed

if TYPE_CHECKING:
    from jaxcrimes.grading import FailingCall

_ONLY_UNDER = {
    "jit": "It runs on real arrays, and fails only under `jax.jit`, where values are tracers.",
    "vmap": "It is right for one input at a time, and fails only under `jax.vmap`.",
    "grad": "Its values are right, and it fails only under `jax.grad`.",
    "custom_gradient": "Its values are right, and it fails only under `jax.grad`.",
    "scan": "One call is right, and it fails only step after step under `lax.scan`.",
}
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
@click.option(
    "--timeout",
    default=30.0,
    show_default=True,
    metavar="S",
    callback=positive_seconds,
    help="Seconds allowed for finding the input.",
)
@course_option
def command(target: str, script: Path | None, seed: int | None, timeout: float) -> None:
    """Call your function here, on the smallest input that it fails on.

    It runs without jit and without a time limit, so `print` shows real values and `breakpoint()`
    stops. The exit status is 1 if the call raises.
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
    say(f"{kata.heading} (seed {seed})\n", "bold")
    if (failed := call.verdict.failed_check) and failed.key == "load":
        show_verdict(call.verdict)
        raise UserError("There is no function to call yet.", "Mend this first.")

    # As in grading. It must be set before JAX is imported.
    os.environ.setdefault("JAX_PLATFORMS", "cpu")
    from jaxcrimes.cli._debug_script import argument_table, debug_script

    about = _about(call)
    say(about)
    source = debug_script(kata, call, f"{kata.heading}\n{about}")
    if script:
        script.parent.mkdir(parents=True, exist_ok=True)
        script.write_text(source, encoding="utf-8")
        say(f"\nWrote {script}. Run it with Python, or open it in your editor's debugger.", "bold")
        return
    say(f"\nCalling `{kata.function}` without jit, so `print` and `breakpoint()` work.", "bold")
    table = argument_table(call)
    is_shown = all(" ".join(row.split()) in " ".join(about.split()) for row in table.split("\n"))
    say("" if is_shown else f"{table}\n")
    status = _run(source)
    _say_what_next(call, target)
    sys.exit(status)


def _refuse_to_overwrite(script: Path, katas_files: list[Path]) -> None:
    advice = "Give `--script` a new name, such as debug_call.py."
    if script.resolve() in [path.resolve() for path in katas_files]:
        raise UsageError(f"{script} is the name of a kata's own file.", advice)
    if os.path.lexists(script):
        raise UsageError(f"{script} exists already, and is left as it is.", advice)


def _about(call: FailingCall) -> str:
    if (failed := call.verdict.failed_check) is None:
        return "It passes, so no input fails. This is an ordinary one."
    if call.is_hidden:
        return (
            "It fails only on a case that the course keeps back, which cannot be shown. This input "
            "is an ordinary one: write it to a file with `--script`, and try your own there."
        )
    opening = _ONLY_UNDER.get(failed.key) or f'It fails the check "{failed.name}".'
    line = f"Line {failed.excerpt.line}: " if failed.excerpt else ""
    return f"{opening}\n{line}{failed.message}"


def _run(source: str) -> int:
    with tempfile.TemporaryDirectory(prefix="jaxcrimes-") as folder:
        script = Path(folder, "debug_call.py")
        script.write_text(source, encoding="utf-8")
        try:
            run_script(str(script))
        except bdb.BdbQuit:
            return 0
        except (Exception, KeyboardInterrupt) as error:
            # After Ctrl-C, too, since that shows where an endless loop is.
            frames = traceback.extract_tb(error.__traceback__)
            own = [f for f in frames if is_user_file(f.filename) and Path(f.filename) != script]
            lines = [*traceback.format_list(own), *traceback.format_exception_only(error)]
            sys.stdout.flush()
            click.echo(printable("".join(lines).rstrip()), err=True)
            return 130 if isinstance(error, KeyboardInterrupt) else 1
    return 0


def _say_what_next(call: FailingCall, target: str) -> None:
    failed = call.verdict.failed_check
    if failed and failed.key in _SEEN_IN_A_TRACE:
        say(f"\nNext: see what the tracer sees with {typed('trace', target)}.", "bold")
    elif failed:
        say("\nNext: look around with `print(...)` or `breakpoint()`, and run this again.", "bold")
