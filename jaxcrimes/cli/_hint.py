"""`jaxcrimes hint`: the next hint."""

from __future__ import annotations

import click

from jaxcrimes.cli._course_option import course_option
from jaxcrimes.cli._session import open_study, say, typed
from jaxcrimes.render import prose, show


@click.command("hint")
@click.argument("kata_id", metavar="ID")
@course_option
def command(kata_id: str) -> None:
    """Show a kata's next hint, below those that you have seen."""
    study = open_study()
    kata = study.course.kata(kata_id)
    shown = study.progress.reveal_hint(kata)
    for number, hint in enumerate(kata.hints[:shown], start=1):
        style = "" if number == shown else "dim"
        say(f"Hint {number} of {len(kata.hints)}", style or "bold")
        show(prose(hint, style))
        say()
    if shown < len(kata.hints):
        say(f"For another: {typed('hint', kata.id)}")
    elif kata.solution is not None:
        say(f"That was the last. The model answer: {typed('solution', kata.id, '--force')}")
    elif kata.topic is None:
        say("That was the last.")
    else:
        say(f"That was the last. Read more with {typed('explain', kata.topic.slug)}.")
