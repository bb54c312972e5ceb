"""`jaxcrimes solution`: the model answer."""

from __future__ import annotations

import sys

import click

from jaxcrimes.cli._course_option import course_option
from jaxcrimes.cli._session import open_study, say, typed
from jaxcrimes.errors import UserError
from jaxcrimes.render import code_view, markdown_view, show


@click.command("solution")
@click.argument("kata_id", metavar="ID")
@click.option("--force", is_flag=True, help="Show it although the kata is not passed.")
@course_option
def command(kata_id: str, force: bool) -> None:
    """Show the model answer of a kata that you have passed.

    Off a terminal it prints the source alone.
    """
    study = open_study()
    kata = study.course.kata(kata_id)
    if (solution := kata.solution) is None:
        raise UserError(
            f"This pack has no model answer for kata {kata.id}.", f"Try {typed('hint', kata.id)}."
        )
    if not force and not study.progress.has_solved(kata):
        raise UserError(
            f"You have not passed kata {kata.id} yet.",
            f"Try {typed('hint', kata.id)}, or see it anyway with "
            f"{typed('solution', kata.id, '--force')}.",
        )
    if not sys.stdout.isatty():
        click.echo(solution.encode(), nl=False)
        return
    say(f"{kata.heading}\n", "bold")
    show(code_view(solution))
    if kata.afterword:
        say()
        show(markdown_view(kata.afterword))
