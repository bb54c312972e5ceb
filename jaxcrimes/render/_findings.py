"""One finding: the crime, the line with its span underlined, why, and what to try."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence

from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, Group, RenderableType, RenderResult
from rich.text import Text

from jaxcrimes.crimes import CRIMES, SEE_THE_HINTS
from jaxcrimes.records import Excerpt, Finding
from jaxcrimes.render._text import labelled, location, printable, prose, short_path
from jaxcrimes.source import carets

_MOST_ORIGINS = 5


class ExcerptView:
    """A line is never wrapped, which would part it from its underline: it is cut to the span."""

    def __init__(self, excerpt: Excerpt) -> None:
        self._excerpt = excerpt

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        before, span, after = self._excerpt.parts(printable)
        gutter = f"{self._excerpt.line:>4} | "
        room = max(options.max_width - len(gutter), 12)
        if cell_len(before + span) > room and len(before) > room // 4:
            before = "..." + before[-(room // 4) :]
        line = Text.assemble(before, (span, "bold red"), after)
        if line.cell_len > room:
            line.truncate(room - 3)
            line.append("...")
        yield location(self._excerpt.file, self._excerpt.line)
        yield Text.assemble((gutter, "dim"), line)
        margin = "| ".rjust(len(gutter))
        yield Text.assemble((margin, "dim"), (carets(before, span, room), "bold red"))


def finding_view(finding: Finding) -> RenderableType:
    return Group(*_parts(finding))


def plain_command(*words: str) -> str:
    return f"`jaxcrimes {' '.join(words)}`"


def diagnosis_view(
    findings: Sequence[Finding],
    katas: Mapping[str, str] | None = None,
    typed: Callable[..., str] = plain_command,
) -> RenderableType:
    """Findings in a user's own program, each with where to learn more.

    `katas` maps a crime to its first kata. The built-in ones bear their crime's number.
    """
    katas = {crime.slug: str(crime.number) for crime in CRIMES} if katas is None else katas
    parts: list[RenderableType] = []
    for finding in findings:
        pointers = typed("explain", finding.crime)
        if finding.crime in katas:
            pointers += f", and practise with {typed('kata', katas[finding.crime])}"
        parts += [finding_view(finding), labelled("Learn:   ", prose(pointers)), ""]
    return Group(*parts[:-1])


def earlier_findings_view(findings: Sequence[Finding]) -> RenderableType:
    """A line for each finding that was shown in full while the program ran."""
    lines = (f"{_heading(each)}, at {short_path(each.file)}:{each.line}" for each in findings)
    return labelled("Shown above:", prose("\n".join(lines)))


def _heading(finding: Finding) -> str:
    headings = (crime.heading for crime in CRIMES if crime.slug == finding.crime)
    return next(headings, printable(finding.crime))


def _parts(finding: Finding) -> Iterator[RenderableType]:
    heading = _heading(finding)
    title = (
        Text(heading, "bold red")
        if finding.is_certain
        else Text(f"Possibly {heading}", "bold yellow")
    )
    if finding.exception:
        title.append(f"  ({printable(finding.exception)})", "not bold default")
    if finding.process is not None:
        title.append(f"  in process {finding.process}", "not bold default")
    yield title
    yield ""
    if finding.excerpt and finding.excerpt.text:
        yield ExcerptView(finding.excerpt)
    else:
        yield location(finding.file, finding.line)
    yield prose(finding.message)
    if finding.comparison:
        yield ""
        yield from (Text(f"  {printable(row)}", overflow="fold") for row in finding.comparison)
    if rows := list(_labelled_rows(finding)):
        yield from ("", *rows)


def _labelled_rows(finding: Finding) -> Iterator[RenderableType]:
    if finding.known:
        yield labelled("JAX knew:", prose("\n".join(finding.known)))
    if finding.origins:
        places = [
            f"line {origin.line}: {origin.note}"
            if origin.file == finding.file
            else f"{short_path(origin.file)}:{origin.line}: {origin.note}"
            for origin in finding.origins[:_MOST_ORIGINS]
        ]
        yield labelled("Look at: ", prose("\n".join(places)))
    if finding.fix != SEE_THE_HINTS:
        yield labelled("Try:     ", prose(finding.fix), "bold green")
