"""The pages that are generated from the catalogue of crimes and from a course's katas."""

from __future__ import annotations

import re
from collections.abc import Iterator

from rich.console import Group
from rich.text import Text

from jaxcrimes.course import Course, Kata
from jaxcrimes.crimes import CRIMES, Crime
from jaxcrimes.errors import UserError
from jaxcrimes.records import Verdict
from jaxcrimes.render import finding_view, prose, verdict_view
from jaxcrimes.site import _markdown as md
from jaxcrimes.site._error_index import error_page, raise_each
from jaxcrimes.site._examples import Examples, Outcome

GENERATED = ("crimes", "katas")
_MOST_ERROR_LINES = 2


def generate(course: Course, examples: Examples) -> Iterator[tuple[str, str]]:
    """Each page's path and text."""
    verdicts = {kata: examples.grade_starter(kata) for kata in course.katas}
    for crime in CRIMES:
        for role, source in crime.examples.items():
            examples.run(source, diagnose=role == "buggy")
    errors = raise_each(examples)
    yield "crimes/index.md", _crime_index()
    yield "katas/index.md", _kata_index(course)
    for crime in CRIMES:
        katas = {kata: verdicts[kata].result() for kata in course.katas if kata.crime == crime}
        yield f"crimes/{crime.slug}.md", _crime_page(crime, katas, examples)
    yield "crimes/errors.md", error_page(errors.result())
    shown = next((kata for kata in course.katas if kata.id == "3"), course.katas[0])
    yield "katas/screen.txt", _first_screen(shown, verdicts[shown].result())
    for kata in course.katas:
        yield f"katas/{kata.id}.md", _kata_page(kata, verdicts[kata].result())


def _first_screen(kata: Kata, verdict: Verdict) -> str:
    """For the page on getting started to include."""
    command = Text.assemble(("$ ", "dim"), (f"jaxcrimes grade {kata.id}", "bold green"))
    heading = prose(f"{kata.heading} (seed {verdict.seed})", "bold")
    return md.screen(Group(command, heading, "", verdict_view(verdict)))


def _crime_index() -> str:
    rows = ([f"[{c.number}. {c.title}]({c.slug}.md)", c.looks_like, c.remedy] for c in CRIMES)
    return md.join(
        "# Quick reference",
        "**The golden rule:** [one graph must be right for every input](../tracing.md) of a given "
        "shape and dtype. The first eight crimes usually raise [an error](errors.md); the others "
        "raise nothing.",
        md.table(["Crime", "Looks like", "Fix"], rows),
        md.toctree(crime.slug for crime in CRIMES),
    )


def _kata_index(course: Course) -> str:
    rows = (
        [kata.id, f"[{md.plain(kata.title)}]({kata.id}.md)", _crime_link(kata.crime)]
        for kata in course.katas
    )
    return md.join(
        "# The katas",
        f"{md.plain(course.title)}: open one with `jaxcrimes kata ID`.",
        md.table(["ID", "Kata", "Crime"], rows),
        md.toctree(kata.id for kata in course.katas),
    )


def _crime_link(crime: Crime) -> str:
    return f"[{crime.title}](../crimes/{crime.slug}.md)"


def _crime_page(crime: Crime, katas: dict[Kata, Verdict], examples: Examples) -> str:
    sources = crime.examples
    outcomes = {
        role: examples.run(code, role == "buggy").result() for role, code in sources.items()
    }
    for role, outcome in outcomes.items():
        if role != "buggy" and outcome.exception:
            cause = f"The {role} example of `{crime.slug}` raised {outcome.exception}."
            raise UserError(cause, outcome.message)
    buggy, fixed = sources["buggy"], sources["fixed"]
    comparison = md.side_by_side(
        md.marked_code(buggy, fixed, caption="Buggy", **{"class": "buggy"}),
        md.marked_code(fixed, buggy, caption="Fixed", **{"class": "fixed"}),
    )
    replacements = {
        "buggy": comparison,
        "fixed": md.join("The fixed version prints:", md.output(outcomes["fixed"].output)),
        "legal": md.join(md.fence("python", sources["legal"]), md.output(outcomes["legal"].output)),
    }
    text = crime.with_examples(lambda role, _: replacements[role])
    text = text.replace("\n## Why\n", f"\n{_symptoms(outcomes['buggy'])}\n## Why\n", 1)
    return md.join(f"# {crime.heading}", text, *_practice(katas))


def _symptoms(outcome: Outcome) -> str:
    if outcome.exception:
        lines = [line for line in outcome.message.splitlines() if line.strip()]
        summary = re.sub(r" ?See https?://\S+", "", "\n".join(lines[:_MOST_ERROR_LINES]))
        said = "For the buggy example below, JAX says:"
        shown = md.output(f"{outcome.exception}: {summary}")
    else:
        said, shown = "The buggy example below runs, and prints:", md.output(outcome.output)
    diagnosis = [md.screen(finding_view(finding)) for finding in outcome.findings]
    return md.join(said, shown, "jaxcrimes says:" if diagnosis else "", *diagnosis)


def _practice(katas: dict[Kata, Verdict]) -> Iterator[str]:
    if katas:
        yield "## Katas"
    for kata, verdict in katas.items():
        yield f"[{md.plain(kata.heading)}](../katas/{kata.id}.md). Its starter fails like this:"
        yield md.screen(verdict_view(verdict))


def _kata_page(kata: Kata, verdict: Verdict) -> str:
    hints = [md.folded(f"Hint {n}", md.plain(hint)) for n, hint in enumerate(kata.hints, start=1)]
    answer = kata.solution and md.join(md.marked_code(kata.solution, kata.starter), kata.afterword)
    return md.join(
        f"# {md.plain(kata.heading)}",
        f"Start it with `jaxcrimes kata {kata.id}`. Its crime: {_crime_link(kata.crime)}.",
        kata.brief,
        "## The starter",
        md.fence("python", kata.starter),
        "## Why it fails",
        md.screen(verdict_view(verdict)),
        "## Help",
        *hints,
        md.folded("The model answer", answer) if answer else "",
    )
