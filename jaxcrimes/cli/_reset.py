"""`jaxcrimes reset`: restores a starter."""

from __future__ import annotations

import click

from jaxcrimes.cli._course_option import course_option
from jaxcrimes.cli._session import open_study, say, typed
from jaxcrimes.render import short_path


@click.command("reset")
@click.argument("kata_id", metavar="ID")
@course_option
def command(kata_id: str) -> None:
    """Restore a kata's starter, and keep a backup of your file."""
    study = open_study()
    kata = study.course.kata(kata_id)
    backup = study.reset(kata)
    say(f"{short_path(str(study.workspace.file_for(kata)))} is the starter again.")
    if backup:
        say(f"Your version is kept as {short_path(str(backup))}")
    say(f"Next: {typed('kata', kata.id)}")
