"""`jaxcrimes explain`: a primer, or a crime's page, found by its name or by a pasted error."""

from __future__ import annotations

import sys

import click
from rich.text import Text

from jaxcrimes.cli._course_option import course_option
from jaxcrimes.cli._session import chosen_course, typed
from jaxcrimes.render import new_console, show
from jaxcrimes.study import explanation


@click.command("explain")
@click.argument("words", metavar="[TOPIC or CRIME]", nargs=-1)
@course_option
def command(words: tuple[str, ...]) -> None:
    """Explain a topic, or a crime by number, slug, exception name or error message.

    For example vmap, 3, loops or TracerBoolConversionError. With - it reads a message or a
    whole traceback from standard input, and without an argument it lists the crimes and topics.
    """
    query = (_standard_input() or "-") if words == ("-",) else " ".join(words)
    for part in explanation(query, chosen_course(), typed):
        # A line with a command is left to the terminal to wrap, so that it can be copied whole.
        if isinstance(part, Text):
            new_console().print(part, soft_wrap=True)
        else:
            show(part)


def _standard_input() -> str:
    """Only its ASCII matters, which UTF-16 pads with zeros. Colour codes mislead `decode`."""
    return sys.stdin.buffer.read().replace(b"\0", b"").decode("utf-8-sig", errors="ignore")
