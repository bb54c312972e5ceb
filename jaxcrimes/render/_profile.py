"""A profile on one screen: the parts, the costliest lines and functions, and the findings."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from rich.console import Console, ConsoleOptions, Group, JustifyMethod, RenderableType, RenderResult
from rich.table import Table
from rich.text import Text

from jaxcrimes.profile_records import (
    PART_NAMES,
    FunctionCost,
    LineCost,
    Profile,
    bytes_text,
    seconds_text,
)
from jaxcrimes.render._diagnosis import report_view
from jaxcrimes.render._findings import plain_command
from jaxcrimes.render._text import Trimmed, printable, prose

_MOST_LINES, _MOST_FUNCTIONS, _BAR = 5, 3, 24
# A line or a function with a smaller share of the time and of the memory is not shown.
_LEAST_SHARE = 0.02
_MANY_WAITS, _LARGE_GRAPH, _LARGE_ARRAY = 100, 200, 1_000_000


class _Bar:
    def __init__(self, share: float) -> None:
        self._cells = round(_BAR * share)

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        cells = round(self._cells * min(options.max_width / _BAR, 1))
        yield Text(("#" if options.ascii_only else "█") * cells, "cyan")


class _Code:
    def __init__(self, text: str) -> None:
        self._text = text

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        code = Text(self._text, "cyan")
        if code.cell_len > options.max_width:
            code.truncate(max(options.max_width - 3, 0))
            code.append("...")
        yield code


def profile_view(
    profile: Profile,
    katas: Mapping[str, str] | None = None,
    typed: Callable[..., str] = plain_command,
) -> RenderableType:
    """The other arguments are those of `diagnosis_view`."""
    sections: list[RenderableType] = [_section(headline(profile), _parts(profile))]
    if lines := costliest_lines(profile):
        sections.append(_section("Costliest lines", _lines(lines)))
    least = _LEAST_SHARE * profile.seconds, _LEAST_SHARE * profile.peak_bytes
    functions = [
        each
        for each in profile.functions
        if each.compile_seconds + each.run_seconds >= least[0]
        or (each.temporary_bytes or 0) >= least[1]
    ]
    if functions:
        sections.append(_section("Jitted functions", _functions(functions[:_MOST_FUNCTIONS])))
    sections += filter(None, [report_view(profile.diagnosis, katas, typed)])
    if notes := list(profile_notes(profile)):
        sections.append(Group(*map(prose, notes)))
    return Group(*[piece for section in sections for piece in ("", section)][1:])


def headline(profile: Profile) -> str:
    where = f" on the {profile.platform.upper()}" if profile.platform else ""
    return (
        f"{seconds_text(profile.seconds)}{where}, with {bytes_text(profile.peak_bytes)} at the peak"
    )


def costliest_lines(profile: Profile) -> list[LineCost]:
    """By their share of the time or of the memory. A line that only imports cannot be mended."""

    def share(line: LineCost) -> float:
        if 2 * line.parts.get("importing", 0) > line.seconds:
            return 0
        return max(line.seconds / profile.seconds, line.bytes / profile.peak_bytes)

    lines = sorted(profile.lines, key=share, reverse=True)[:_MOST_LINES]
    return [line for line in lines if share(line) >= _LEAST_SHARE]


def main_part(line: LineCost) -> str:
    """One word."""
    part = max(line.parts, key=line.parts.__getitem__, default="")
    return "Python" if part == "python" else part


def place(file: str, line: int) -> str:
    return f"{printable(Path(file).name)}:{line}"


def function_summary(function: FunctionCost) -> str:
    size, compilations = function.temporary_bytes or 0, _count(function.compilations, "compilation")
    facts = {
        f"{_count(function.calls, 'call')} in {seconds_text(function.run_seconds)}": function.calls,
        f"{compilations} in {seconds_text(function.compile_seconds)}": function.compilations,
        f"{bytes_text(size)} temporary": size >= _LARGE_ARRAY,
    }
    return ", ".join(fact for fact, applies in facts.items() if applies)


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def function_facts(function: FunctionCost) -> Iterator[str]:
    """Why it compiled again, and the lines that add most to its graph and to its memory."""
    if function.why:
        yield f"compiled again because {function.why}"
    total = sum(line.operations for line in function.graph)
    if total:
        most = ", ".join(
            f"{line.operations:,} from {place(line.file, line.line)}"
            for line in function.graph[: 2 if total >= _LARGE_GRAPH else 0]
            if line.operations
        )
        yield f"{_count(total, 'operation')} in its graph{': ' * bool(most)}{most}"
    for each in (line for line in function.graph if line.passes):
        yield f"{place(each.file, each.line)} unrolls {each.passes:,} passes"
    large = [each for each in function.graph if each.bytes >= _LARGE_ARRAY]
    for each in sorted(large, key=lambda each: -each.bytes)[:2]:
        array = f"{bytes_text(each.bytes)} of shape {each.shape}"
        verb = "captures" if each.is_captured else "makes"
        yield f"{place(each.file, each.line)} {verb} {array}"


def profile_notes(profile: Profile) -> Iterator[str]:
    diagnosis = profile.diagnosis
    if not (diagnosis.findings or diagnosis.failed_rules or diagnosis.raised_at):
        ran = profile.platform or profile.without
        yield "Nothing to change." if ran else "Nothing to change: it ran nothing with JAX."
    waiting = max(profile.lines, key=lambda line: line.waits, default=None)
    if waiting and waiting.waits >= _MANY_WAITS:
        note = f"{place(waiting.file, waiting.line)} waited for the device {waiting.waits:,} times."
        if profile.platform == "cpu":
            note += (
                " On a CPU a wait is cheap. On a GPU or TPU each is a round trip, and leaves the "
                "device idle until Python sends more work."
            )
        yield note
    if profile.without:
        yield "On this JAX the profile has less:"
        yield from (f"- {loss}" for loss in profile.without)


def _section(title: str, body: RenderableType) -> RenderableType:
    return Group(Text(title, "bold"), Trimmed(body, 2))


def _grid(*alignments: str) -> Table:
    """A label, a column for each alignment, and a last one that gives way if there is no room."""
    grid = Table.grid(padding=(0, 2), expand=True)
    grid.add_column(overflow="fold")
    for alignment in alignments:
        justify: JustifyMethod = "right" if alignment == ">" else "left"
        grid.add_column(justify=justify, no_wrap=True, overflow="crop")
    grid.add_column(no_wrap=True, overflow="crop", ratio=1)
    return grid


def _parts(profile: Profile) -> Table:
    grid = _grid(">", ">")
    for part, seconds in profile.parts.items():
        share = seconds / profile.seconds
        cells = map(Text, (PART_NAMES[part], seconds_text(seconds), f"{share:.0%}"))
        grid.add_row(*cells, _Bar(share), style="dim" if share < _LEAST_SHARE else "")
    return grid


def _lines(lines: list[LineCost]) -> Table:
    grid = _grid(">", "<", ">")
    for line in lines:
        size = bytes_text(line.bytes) if line.bytes >= _LARGE_ARRAY else ""
        cells = map(Text, (seconds_text(line.seconds), main_part(line), size))
        code = _Code(printable(line.text.strip()))
        grid.add_row(Text(place(line.file, line.line), "dim"), *cells, code)
    return grid


def _functions(functions: list[FunctionCost]) -> RenderableType:
    rows: list[RenderableType] = []
    for each in functions:
        where = f" {place(each.file, each.line)} " if each.line else " "
        rows.append(
            Text.assemble((printable(each.name), "bold"), (where, "dim"), function_summary(each))
        )
        rows += [Trimmed(prose(fact), 2) for fact in function_facts(each)]
    return Group(*rows)
