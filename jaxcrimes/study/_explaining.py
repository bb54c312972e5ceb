"""What `explain` shows for a word or an error: a crime's page, a primer, or both."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from rich.console import RenderableType

from jaxcrimes.course import Course, Primer, all_primers, primer_for
from jaxcrimes.crimes import CRIMES, look_up
from jaxcrimes.errors import UsageError, did_you_mean
from jaxcrimes.render import markdown_view, primer_view, prose


def explanation(query: str, course: Course, typed: Callable[..., str]) -> Iterator[RenderableType]:
    """With no query, all that there is to read. `typed` spells a command for the user."""
    if not query:
        yield from _contents(typed)
        return
    primer = primer_for(query)
    try:
        (crime, *others), error = look_up(query)
    except UsageError as unknown:
        if primer is None:
            names = (each.name for each in all_primers())
            guess = "" if "Did you mean" in unknown.next_step else did_you_mean(query, names)
            raise UsageError(unknown.cause, guess + unknown.next_step) from None
        yield from _primer(primer, course, typed)
        return
    yield prose(f"{crime.heading} ({crime.slug})\n", "bold")
    yield markdown_view(crime.explanation)
    if error:
        yield prose(f"\nYour error: {error.section.meaning} {error.section.fix}")
    if katas := course.practice_for(crime):
        yield prose(f"\nPractise it: {', '.join(typed('kata', kata.id) for kata in katas)}")
    if others:
        yield prose("\nIt can also mean:", "bold")
    for other in others:
        yield prose(f"  {other.heading}: {typed('explain', other.slug)}")
    if primer and not error:
        # Last, where it stays on the screen.
        yield from ("", *_primer(primer, course, typed))


def _primer(primer: Primer, course: Course, typed: Callable[..., str]) -> Iterator[RenderableType]:
    yield primer_view(primer)
    if kata := course.kata_after(primer):
        yield prose(f"Practise it: {typed('kata', kata.id)}")


def _contents(typed: Callable[..., str]) -> Iterator[RenderableType]:
    for crime in CRIMES:
        yield prose(f"{crime.number:>2}  {crime.slug:<19} {crime.title}")
    yield prose(f"\nPrimers: {', '.join(primer.name for primer in all_primers())}")
    yield prose(f"\nRead one with {typed('explain', CRIMES[0].slug)} or {typed('explain', 'jit')}.")
