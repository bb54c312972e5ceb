"""A trace: the source, with each line's runs, operations and values."""

from __future__ import annotations

import collections
from collections.abc import Callable, Iterator, Mapping, Sequence

from rich.console import Console, ConsoleOptions, Group, RenderableType, RenderResult
from rich.text import Text

from jaxcrimes.crimes import CRIMES
from jaxcrimes.render._findings import diagnosis_view, plain_command
from jaxcrimes.render._text import labelled, location, printable, prose
from jaxcrimes.trace_records import Line, Listing, Trace, Value

_MOST_KINDS = 6
_ROOM_FOR_TWO_COLUMNS = 58
# With this many runs and operations, a line is worth a word about loops.
_UNROLLED = 20
_LEGEND = (
    "ran: times that Python ran the line. ops: operations that it added to the graph.\n"
    "A tracer has a dtype and a shape, as in f32[8,3], but no value."
)
_TIMES = "\N{MULTIPLICATION SIGN}"
# A space at which a note is not wrapped. The wrapper takes a no-break space for an ordinary one.
_TIE = "\ue000"
_IN_UNICODE = str.maketrans(_TIE, " ")
_IN_ASCII = str.maketrans(f"{_TIE}{_TIMES}│✗", " x|x")
_TRACER, _PLAIN, _GRAPH, _CRIME = "cyan", "green", "yellow", "bold red"


def trace_view(
    trace: Trace,
    katas: Mapping[str, str] | None = None,
    typed: Callable[..., str] = plain_command,
    explains: bool = True,
) -> RenderableType:
    """The listing and what it comes to; and if it `explains`, each finding in full."""
    parts: list[RenderableType] = [_Listings(trace, names_files=True), "", *_summary(trace)]
    if any(value.traced for line in trace.lines for value in line.values):
        parts.append(Text(_LEGEND, "dim"))
    notes = (*trace.notes, *(failed.apology for failed in trace.failed_rules))
    parts += [labelled("Note:", prose(note), "bold yellow") for note in notes]
    if trace.findings and explains:
        parts += ["", diagnosis_view(trace.findings, katas, typed)]
    return Group(*parts)


def brief_trace_view(trace: Trace) -> RenderableType:
    """For a page that explains the crime itself."""
    return Group(_Listings(trace, names_files=False), "", *_summary(trace))


def _summary(trace: Trace) -> Iterator[Text]:
    total = sum(len(line.operations) for line in trace.lines)
    operations = f"{total:,} operation{'s' * (total != 1)}"
    if stop := trace.stop:
        where = f" on line {stop.at.line}" if stop.at else ""
        cause = f": {stop.exception}" if stop.exception else ""
        yield prose(f"Stopped{where}{cause}.", _CRIME)
        if trace.is_unexplained and stop.message:
            yield prose(stop.message)
        if stop.exception is None:
            yield prose("Look for a loop that never ends, or raise `--timeout`.")
    elif not trace.lines:
        yield Text("None of your own code ran: the function is a library's.", "bold")
    elif total or any(line.counted for line in trace.lines):
        yield Text(f"The trace finished, and recorded {operations}.", "bold")
    elif any(value.traced for line in trace.lines for value in line.values):
        yield Text("No graph was built: without jit, each operation runs at once.", "bold")
    else:
        yield Text("Nothing was traced: each line ran at once, on real values.", "bold")
    busiest = max(trace.lines, key=lambda line: len(line.operations), default=None)
    if busiest and _UNROLLED <= busiest.runs <= len(busiest.operations):
        yield prose(
            f"Line {busiest.line} ran {busiest.runs:,} times, and each run added a copy to the "
            "graph. `lax.scan` and `lax.fori_loop` record a loop's body once."
        )


class _Listings:
    """Notes stand in a column beside the code; or below it, where the screen is narrow."""

    def __init__(self, trace: Trace, names_files: bool) -> None:
        self._trace, self._names_files = trace, names_files
        self._lines = {(line.file, line.line): line for line in trace.lines}
        numbers = (source.line for listing in trace.listings for source in listing.source)
        self._widths = (
            max([3, *(len(_runs(line)) for line in trace.lines)]),
            max([3, *(len(_added(line)) for line in trace.lines)]),
            1 + len(str(max(numbers, default=0))),
        )

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        file = None
        for listing in self._trace.listings:
            if file is not None:
                yield ""
            if listing.file != file and self._names_files:
                yield location(listing.file, listing.source[0].line if listing.source else 1)
            if file is None:
                yield self._gutter(Text("ran", "dim"), Text("ops", "dim"), Text())
            file = listing.file
            for row in self._rows(listing, console, options.max_width):
                row.plain = row.plain.translate(_IN_ASCII if options.ascii_only else _IN_UNICODE)
                yield row

    def _gutter(self, *cells: Text) -> Text:
        for cell, width in zip(cells, self._widths, strict=True):
            cell.pad_left(width - cell.cell_len)
        return Text(" ").join(cells)

    def _rows(self, listing: Listing, console: Console, width: int) -> Iterator[Text]:
        bar, blank = " │ ", self._gutter(Text(), Text(), Text())
        room = max(width - blank.cell_len - len(bar), 16)
        margin = min((_indent(each.text) for each in listing.source), default=0)
        shown: dict[str, tuple[bool, str]] = {}
        for source in listing.source:
            line = self._lines.get((listing.file, source.line))
            marks = [Text(f"✗ {mark}", _CRIME) for mark in self._marks(listing.file, source.line)]
            notes = _notes(line, shown, in_full=bool(marks)) if line else ()
            code = printable(source.text.lstrip())
            is_idle = line is None and not code.startswith(("@", ")", "]", "}", "else:"))
            style = _CRIME if marks else "dim" if is_idle else "bold"
            indent = min(_indent(source.text) - margin, room // 3)
            rows = _wrapped(Text(code, style), indent, room, console, hang=" " * 4)
            column = room // 2 - 1 if room >= _ROOM_FOR_TWO_COLUMNS else indent + 2
            beside = [
                row for note in notes for row in _wrapped(note, column, room, console, "#   ")
            ]
            if beside and rows[-1].cell_len + 2 <= column:
                rows[-1].append(beside.pop(0)[rows[-1].cell_len :])
            rows += beside
            rows += [row for mark in marks for row in _wrapped(mark, indent, room, console, "  ")]
            gutter = self._gutter(
                Text(_runs(line), "bold yellow" if line and line.runs > 1 else "dim"),
                Text(_added(line), _GRAPH if line and line.operations else "dim"),
                Text(str(source.line), _CRIME if marks else "dim"),
            )
            for row in rows:
                yield Text.assemble(gutter, (bar, "dim"), row)
                gutter = blank

    def _marks(self, file: str, line: int) -> Iterator[str]:
        for finding in self._trace.findings:
            if (finding.file, finding.line) == (file, line):
                headings = (crime.heading for crime in CRIMES if crime.slug == finding.crime)
                yield printable(next(headings, finding.crime))
        stop = self._trace.stop
        if stop and stop.at and (stop.at.file, stop.at.line) == (file, line):
            yield "It stops here."


def _wrapped(text: Text, indent: int, room: int, console: Console, hang: str) -> list[Text]:
    """Its rows, indented. Each after the first begins with `hang`."""
    first, *rest = text.wrap(console, room - indent, overflow="fold")
    if rest:
        remainder = Text(text.plain[len(first.plain) :].lstrip())
        pieces = remainder.wrap(console, room - indent - len(hang), overflow="fold")
        rest = [Text(hang + piece.plain, text.style) for piece in pieces]
    return [Text.assemble(" " * indent, row) for row in (first, *rest)]


def _indent(text: str) -> int:
    return len(text) - len(text.lstrip())


def _runs(line: Line | None) -> str:
    return f"{line.runs}{_TIMES}" if line else ""


def _added(line: Line | None) -> str:
    if line and line.operations:
        return f"+{len(line.operations)}"
    return "0" if line and line.counted else ""


def _notes(line: Line, shown: dict[str, tuple[bool, str]], in_full: bool) -> Iterator[Text]:
    """A value that is only read is left out if it was last shown as the same."""
    groups: dict[tuple[str, str], list[str]] = collections.defaultdict(list)
    for value in line.values:
        is_news = shown.get(value.name) != (value.traced, value.text)
        if in_full or value.assigned or is_news:
            shown[value.name] = value.traced, value.text
            groups[_kind(value)].append(_described(value))
    for (kind, style), values in groups.items():
        yield Text(printable(f"# {kind}: {', '.join(values)}"), style)
    if line.operations:
        yield Text(f"# adds: {_counted(line.operations)}", _GRAPH)
    if line.printed:
        first, _, more = line.printed.partition("\n")
        yield Text(printable(f"# printed: {first}{' ...' * bool(more)}"))
        if line.counted and not line.operations:
            yield Text("# adds nothing to the graph", _GRAPH)


def _kind(value: Value) -> tuple[str, str]:
    if value.traced:
        return "tracer", _TRACER
    return ("real array" if value.dtype else "Python"), _PLAIN


def _described(value: Value) -> str:
    text = f"{value.name}{_TIE if value.dtype or value.traced else '='}{value.text}"
    if (last := value.last) is None:
        return text
    if _kind(last) != _kind(value):
        return f"{text} (later {_kind(last)[0]} {last.text})"
    return f"{text} ... {last.text}"


def _counted(operations: Sequence[str]) -> str:
    counts = collections.Counter(operations)
    kinds = [f"{n}{_TIE}{_TIMES}{_TIE}" * (n > 1) + printable(name) for name, n in counts.items()]
    more = sum(list(counts.values())[_MOST_KINDS:])
    return ", ".join(kinds[:_MOST_KINDS]) + f" and {more} more" * bool(more)
