from __future__ import annotations

import click

from jaxcrimes.cli._session import chosen_course, course_option, say, typed
from jaxcrimes.crimes import CRIMES, look_up
from jaxcrimes.render import markdown_view, show


@click.command("explain")
@click.argument("name", metavar="[CRIME]", required=False)
@course_option
def command(name: str | None) -> None:
    """Explain a crime, by number, slug, exception name or error message.

    For example 3, loops or TracerBoolConversionError. Without one, it lists the crimes.
    """
    if name is None:
        for crime in CRIMES:
            say(f"{crime.number:>2}  {crime.slug:<17} {crime.title}")
        say(f"\nRead one with {typed('explain', CRIMES[0].slug)}.")
        return
    crime, *others = look_up(name)
    say(f"{crime.heading} ({crime.slug})\n", "bold")
    show(markdown_view(crime.explanation))
    if katas := [kata for kata in chosen_course().katas if kata.crime == crime]:
        say(f"\nPractise it: {', '.join(typed('kata', kata.id) for kata in katas)}")
    if others:
        say(f"\n`{name}` can also mean:", "bold")
    for other in others:
        say(f"  {other.heading}: {typed('explain', other.slug)}")
