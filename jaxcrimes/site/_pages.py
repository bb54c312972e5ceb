"""The pages that are generated from the catalogue of crimes and from a course's katas."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator

from rich.console import Group
from rich.text import Text

from jaxcrimes.course import Course, Drill, Kata, Track, load_drills
from jaxcrimes.crimes import CRIMES, Crime
from jaxcrimes.records import Finding, Verdict
from jaxcrimes.render import brief_trace_view, finding_view, prose, verdict_view
from jaxcrimes.site import _markdown as md
from jaxcrimes.site._drills import drill_section
from jaxcrimes.site._error_index import entry_id, error_page
from jaxcrimes.site._examples import Examples, Outcome
from jaxcrimes.site._measurements import compared, cost_table, observed, unmet_claim
from jaxcrimes.site._primers import primer_link, primer_pages

GENERATED = ("crimes", "katas", "primers")
_MOST_ERROR_LINES = 2


def generate(course: Course, examples: Examples) -> Iterator[tuple[str, str]]:
    """Each page's path and text."""
    drills = load_drills(course.folder)
    verdicts = {kata: examples.grade_starter(kata) for kata in course.katas}
    for crime in CRIMES:
        for role in crime.examples:
            observed(crime, role, examples)
    yield "crimes/index.md", _crime_index()
    yield "katas/index.md", _kata_index(course)
    yield from primer_pages(course)
    yield "crimes/cards.txt", _crime_cards()
    screens = {kata: _starter_screen(kata, verdicts[kata].result(), examples) for kata in verdicts}
    for crime in CRIMES:
        practice = {kata: screens[kata] for kata in course.practice_for(crime)}
        own = [drill for drill in drills if drill.crime == crime]
        yield f"crimes/{crime.slug}.md", _crime_page(crime, practice, own, examples)
    yield "crimes/errors.md", error_page()
    shown = next((kata for kata in course.katas if kata.id == "3"), course.katas[0])
    yield "katas/screen.txt", _first_screen(shown, verdicts[shown].result())
    for kata in course.katas:
        yield f"katas/{kata.id}.md", _kata_page(kata, course, screens[kata])


def _first_screen(kata: Kata, verdict: Verdict) -> str:
    """For the front page to include."""
    command = Text.assemble(("$ ", "dim"), (f"jaxcrimes grade {kata.id}", "bold green"))
    heading = prose(f"{kata.heading} (seed {verdict.seed})", "bold")
    return md.screen(Group(command, heading, "", verdict_view(verdict)))


def _starter_screen(kata: Kata, verdict: Verdict, examples: Examples) -> str:
    lacks = verdict.doubt and verdict.doubt.kind == "machine" and verdict.status != "timeout"
    if kata.install_advice or (kata.requirements and lacks):
        return "It was not run for this site, for want of a package that the kata needs."
    if verdict.doubt or verdict.status != "failed":
        why = verdict.doubt.reason if verdict.doubt else f"Its status is `{verdict.status}`."
        return examples.note_failure(f"katas/{kata.id}.md", f"The starter must fail. {why}")
    return md.screen(verdict_view(verdict))


def _crime_cards() -> str:
    """For the front page to include."""
    links = (f"- [{crime.number}\\. {crime.title}](crimes/{crime.slug}.md)" for crime in CRIMES)
    return md.fence("{container} crime-cards", "\n".join(links))


def _crime_index() -> str:
    rows = ([f"[{c.number}. {c.title}]({c.slug}.md)", c.looks_like, c.remedy] for c in CRIMES)
    return md.join(
        "# The crimes",
        "**The golden rule:** [one graph must be right for every input](../tracing.md) of a given "
        "shape and dtype. Some crimes raise [an error](errors.md), and others raise nothing.",
        md.table(["Crime", "Looks like", "Fix"], rows),
        md.toctree(crime.slug for crime in CRIMES),
    )


def _kata_index(course: Course) -> str:
    def row(kata: Kata) -> list[str]:
        crime = _crime_link(kata.topic) if kata.topic else "Several" * bool(kata.crime)
        primer = course.primer_before(kata)
        first = f", after the primer on {primer_link(primer)}" if primer else ""
        return [kata.id, f"[{md.plain(kata.title)}]({kata.id}.md){first}", crime]

    def section(track: Track) -> str:
        return md.join(
            f"## {md.plain(track.title)}" if track.title else "",
            f"Score it with `jaxcrimes grade --track {track.name}`." if track.name else "",
            md.table(["ID", "Kata", "Crime"], map(row, track.katas)),
            "With these, the core is done. The rest is practice, by topic." * track.is_core,
        )

    return md.join(
        "# The katas",
        f"{md.plain(course.title)}: open one with `jaxcrimes kata ID`.",
        md.toctree(kata.id for kata in course.katas),
        *map(section, course.sections),
    )


def _crime_link(crime: Crime) -> str:
    return f"[{crime.title}](../crimes/{crime.slug}.md)"


def _crime_page(
    crime: Crime, practice: dict[Kata, str], drills: list[Drill], examples: Examples
) -> str:
    sources, page = crime.examples, f"crimes/{crime.slug}.md"
    runs, contradiction = compared(crime, examples)

    def result(role: str) -> str:
        seen = observed(crime, role, examples).result()
        outcome = runs.get(role, seen)
        if note := outcome.note_on_absent_package:
            return note
        # A buggy example may raise, if that is because of its crime.
        is_guilty = any(finding.crime == crime.slug for finding in seen.findings)
        problem = outcome.problem(outcome.exception if is_guilty else None)
        if problem := problem or unmet_claim(sources[role], outcome.output):
            return examples.note_failure(f"{page}, {role} example", problem)
        if role != "buggy":
            return md.output(outcome.output)
        return _symptoms(outcome, outcome.findings or seen.findings)

    def difference() -> str:
        if contradiction:
            return examples.note_failure(page, contradiction)
        before, after = runs["buggy"].profile, runs["fixed"].profile
        return cost_table(before, after) if before and after else _traces(page, runs, examples)

    buggy, fixed = sources["buggy"], sources["fixed"]
    comparison = md.side_by_side(
        md.marked_code(buggy, fixed, caption="Buggy", linenos=" ", **{"class": "buggy"}),
        md.marked_code(fixed, buggy, caption="Fixed", linenos=" ", **{"class": "fixed"}),
    )
    replacements = {
        "buggy": comparison,
        "fixed": md.join("The fixed version prints:", result("fixed"), difference()),
        "legal": md.join(md.fence("python", sources["legal"]), result("legal")),
    }
    text = crime.with_examples(lambda role, _: replacements[role])
    text = text.replace("\n## Why\n", f"\n{result('buggy')}\n## Why\n", 1)
    for section in crime.errors:
        text = text.replace(section.markdown, f"({entry_id(crime, section)})=\n{section.markdown}")
    return md.join(f"# {crime.heading}", text, *drill_section(drills), *_practice(practice))


def _traces(page: str, runs: dict[str, Outcome], examples: Examples) -> str:
    """Both programs as they ran. Eager code has no tracers, but its shapes are still shown."""
    columns = []
    for role, outcome in runs.items():
        if outcome.trace is None or outcome.missing_module:
            return ""
        for failed in outcome.trace.failed_rules:
            columns.append(examples.note_failure(page, failed.apology))
        screen = md.narrow_screen(brief_trace_view(outcome.trace))
        columns.append(md.join(f"**{role.capitalize()}**", screen))
    introduction = (
        "Here are both [line by line](../tracing.md#see-what-the-tracer-sees): how often each line "
        "`ran`, how many operations (`ops`) it added to a graph, and which values were tracers."
    )
    return md.join(introduction, md.side_by_side(*columns))


def _symptoms(outcome: Outcome, findings: tuple[Finding, ...]) -> str:
    if outcome.exception:
        lines = [line for line in outcome.message.splitlines() if line.strip()]
        summary = re.sub(r" ?See https?://\S+", "", "\n".join(lines[:_MOST_ERROR_LINES]))
        said = "For the buggy example below, JAX says:"
        shown = md.output(f"{outcome.exception}: {summary}")
    else:
        said, shown = "The buggy example below runs, and prints:", md.output(outcome.output)
    diagnosis = [md.screen(finding_view(finding)) for finding in findings]
    unseen = "jaxcrimes cannot detect it in this installation; `jaxcrimes doctor` may say why."
    return md.join(said, shown, "jaxcrimes says:" if diagnosis else unseen, *diagnosis)


def _practice(screens: dict[Kata, str]) -> Iterator[str]:
    if screens:
        yield "## Katas"
    for kata, screen in screens.items():
        link = f"[{md.plain(kata.heading)}](../katas/{kata.id}.md)."
        if kata.starts_from == "mistake":
            yield from (f"{link} Its starter fails like this:", screen)
        else:
            yield f"{link} You write this one yourself."


def _kata_page(kata: Kata, course: Course, screen: str) -> str:
    about = [f"Start it with `jaxcrimes kata {kata.id}`."]
    if track := course.track_of(kata):
        about.append(f"Its track: [{md.plain(track.title)}](index.md).")
    if primer := course.primer_before(kata):
        about.append(f"Read first: the primer on {primer_link(primer)}.")
    if kata.topic:
        about.append(f"Its crime: {_crime_link(kata.topic)}.")
    if kata.requirements:
        about.append(md.plain(f"It needs `pip install {shlex.join(kata.requirements)}`."))
    is_shown = kata.starts_from == "mistake" and not kata.is_capstone
    ends_core = course.core is not None and kata == course.core.katas[-1]
    hints = [md.folded(f"Hint {n}", md.plain(hint)) for n, hint in enumerate(kata.hints, start=1)]
    answer = kata.solution and md.join(md.marked_code(kata.solution, kata.starter), kata.afterword)
    return md.join(
        f"# {md.plain(kata.heading)}",
        " ".join(about),
        kata.brief,
        "## The starter",
        md.fence("{code-block} python", kata.starter, linenos=" "),
        md.join("## Why it fails", screen) if is_shown else "",
        "## Help",
        *hints,
        md.folded("The grader's first verdict", screen) if kata.is_capstone and kata.crime else "",
        md.folded("The model answer", answer) if answer else "",
        "This kata ends the core. [The rest](index.md) is practice, by topic." * ends_core,
    )
