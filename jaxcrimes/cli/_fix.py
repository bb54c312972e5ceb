"""`jaxcrimes fix`: a patch of the edits that were tried on a program and worked."""

from __future__ import annotations

import dataclasses
import os
import sys
from pathlib import Path

import click
from rich.console import Group

from jaxcrimes.cli._program_argument import ProgramCommand, program_argument
from jaxcrimes.cli._session import warn
from jaxcrimes.mending.patches import save
from jaxcrimes.mending.rounds import Mended, Mender
from jaxcrimes.render import prose, report_view, short_path, show
from jaxcrimes.script import Program

_NOTICE = (
    "This runs the program more than once, with its output hidden: once more after each edit. "
    "Whatever else it does, such as writing a file, happens each time."
)


@click.command("fix", cls=ProgramCommand)
@click.option("--apply", is_flag=True, help="Write the edits to your files.")
@program_argument
def command(apply: bool, program: Program) -> None:
    """Try edits on a program, and print a patch of those that work.

    PROGRAM is as for `run`, and is run more than once. The patch goes to standard output. The exit
    status is 0 if, with the patch, nothing is left to mend.
    """
    _tell(_NOTICE)
    mended = Mender(program, lambda number: _tell(f"Run {number}...", "dim")).mend()
    files = mended.files
    root = Path(os.path.commonpath([Path.cwd().resolve(), *(each.path.parent for each in files)]))
    sys.stdout.buffer.write(b"".join(each.patch(root) for each in files))
    sys.stdout.buffer.flush()
    for step in mended.steps:
        _tell(f"- {step}")
    if apply:
        save(files)
    if files:
        names = ", ".join(short_path(str(each.path)) for each in files)
        where = "" if root == Path.cwd().resolve() else f" in {root}"
        advice = f"No file was changed. Add `--apply`, or give the patch to `git apply`{where}."
        _tell(f"Wrote {names}." if apply else advice)
    if mended.is_clean:
        _tell("With these edits it runs through." if files else "It runs, with nothing to mend.")
    else:
        _show_what_is_left(mended)
    sys.exit(int(not mended.is_clean))


def _show_what_is_left(mended: Mended) -> None:
    run = mended.run
    if run.is_kata:
        warn("This is a kata, and finding the edit is the exercise.", "No edit:")
    else:
        where = " Its lines are those of the edited files." * bool(mended.steps)
        warn(f"No edit could safely be made for what follows.{where}", "Left to mend:")
    if run.error:
        _tell(run.error.partition("\n")[0])
    certain = tuple(each for each in run.diagnosis.findings if each.is_certain)
    if view := report_view(dataclasses.replace(run.diagnosis, findings=certain, coverage=None)):
        show(Group("", view), sys.stderr)


def _tell(text: str, style: str = "") -> None:
    show(prose(text, style), sys.stderr)
