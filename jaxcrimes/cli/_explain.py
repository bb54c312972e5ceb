"""`jaxcrimes explain`: a crime's page, found by its name or by a pasted error."""

from __future__ import annotations

import sys

import click

from jaxcrimes.cli._course_option import course_option
from jaxcrimes.cli._session import chosen_course, say, typed
from jaxcrimes.crimes import CRIMES, look_up
from jaxcrimes.render import markdown_view, show


@click.command("explain")
@click.argument("words", metavar="[CRIME]", nargs=-1)
@course_option
def command(words: tuple[str, ...]) -> None:
    """Explain a crime, by number, slug, exception name or error message.

    For example 3, loops or TracerBoolConversionError. With - it reads a message or a
    whole traceback from standard input, and without an argument it lists the crimes.
    """
    if not words:
        for crime in CRIMES:
            say(f"{crime.number:>2}  {crime.slug:<19} {crime.title}")
        say(f"\nRead one with {typed('explain', CRIMES[0].slug)}.")
        return
    query = _standard_input() if words == ("-",) else " ".join(words)
    (crime, *others), error = look_up(query)
    say(f"{crime.heading} ({crime.slug})\n", "bold")
    show(markdown_view(crime.explanation))
    if error:
        say(f"\nYour error: {error.section.meaning} {error.section.fix}")
    if katas := chosen_course().practice_for(crime):
        say(f"\nPractise it: {', '.join(typed('kata', kata.id) for kata in katas)}")
    if others:
        say("\nIt can also mean:", "bold")
    for other in others:
        say(f"  {other.heading}: {typed('explain', other.slug)}")


def _standard_input() -> str:
    """Only its ASCII matters, which UTF-16 pads with zeros. Colour codes mislead `decode`."""
    return sys.stdin.buffer.read().replace(b"\0", b"").decode("utf-8-sig", errors="ignore")
