"""The report as text for a terminal, a pipe or a file."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from typing import TextIO

from jaxcrimes.shape_tracker.report._records import FailedOperation, Operation
from jaxcrimes.shape_tracker.report._text import location, printable, shape_list
from jaxcrimes.source import Excerpt, Origin, carets, source_line

_LINES_PER_OPERAND = 5
_PLAIN, _BOLD, _DIM, _RED, _GREEN, _CYAN = "", "1", "2", "1;31", "32", "36"
# A line of the report: stretches of text, each with its style.
_Line = list[tuple[str, str]]


def write_report(stream: TextIO, history: Sequence[Operation], failure: FailedOperation) -> None:
    """Write the whole report at once, so that other threads' output cannot split it."""
    coloured = _wants_colour(stream)
    lines = [[], *_history(history), *_failure(failure), *_origins(failure)]
    if failure.suggestion:
        lines += [[], *([(_GREEN, line)] for line in f"Try: {failure.suggestion}".split("\n"))]
    for note in failure.notes:
        lines += [[], [(_DIM, f"Note: {note}")]]
    text = "".join(
        "".join(
            f"\x1b[{style}m{printable(part)}\x1b[0m" if coloured and style else printable(part)
            for style, part in line
        )
        + "\n"
        for line in [*lines, []]
    )
    encoding = getattr(stream, "encoding", None) or "utf-8"
    stream.write(text.encode(encoding, "backslashreplace").decode(encoding))
    if hasattr(stream, "flush"):
        stream.flush()


def _wants_colour(stream: TextIO) -> bool:
    if os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb":
        return False
    return hasattr(stream, "isatty") and stream.isatty()


def _located(file: str, line: int, indent: str = "  ") -> _Line:
    source = source_line(file, line).strip()
    return [(_CYAN, indent + location(file, line)), (_PLAIN, f"  {source}".rstrip())]


def _history(history: Sequence[Operation]) -> Iterator[_Line]:
    if not history:
        return
    yield [(_BOLD, "Recent operations, oldest first")]
    place = None
    for operation in history:
        if place != (place := (operation.file, operation.line)):
            yield _located(*place)
        inputs, outputs = (
            [o.shape for o in side] for side in (operation.inputs, operation.outputs)
        )
        shapes = f"{shape_list(inputs)} -> {shape_list(outputs, '?')}"
        yield [(_DIM, f"      {operation.primitive}  "), (_PLAIN, shapes.strip())]
    yield []


def _failure(failure: FailedOperation) -> Iterator[_Line]:
    yield [(_RED, "Shape error: the operation that failed")]
    heading = _located(failure.file, failure.line)
    yield heading
    if failure.source and failure.span.column is not None:
        before, marked, _ = Excerpt.of_span(failure.span).parts(printable)
        yield [(_RED, carets(f"{printable(heading[0][1])}  {before}", marked))]
    shapes = shape_list([operand.shape for operand in failure.inputs])
    yield [(_DIM, f"      {failure.primitive}  "), (_PLAIN, shapes)]
    yield [(_BOLD, f"  {failure.message}")]


def _origins(failure: FailedOperation) -> Iterator[_Line]:
    """Each operand's chain, beginning with the operand that holds the most suspect line."""
    ranks = {(origin.file, origin.line): rank for rank, origin in enumerate(failure.origins)}

    def rank(origin: Origin) -> int:
        return ranks.get((origin.file, origin.line), len(ranks))

    operands = sorted((o for o in failure.inputs if o.origins), key=lambda o: rank(o.origins[0]))
    chains = [
        (f"Where {f'`{o.name}`' if o.name else 'the operand'} {o.shape} came from", o.origins)
        for o in operands[:4]
    ]
    chains = [(title, origins[:_LINES_PER_OPERAND]) for title, origins in chains]
    listed = {(origin.file, origin.line) for o in failure.inputs for origin in o.origins}
    if rest := tuple(o for o in failure.origins if (o.file, o.line) not in listed):
        chains.append(("Also involved" if chains else "Lines involved", rest))
    for title, origins in chains:
        yield []
        yield [(_BOLD, title)]
        for origin in origins:
            yield _located(origin.file, origin.line)
            yield [(_DIM if rank(origin) else _PLAIN, f"      {origin.note}")]
