"""The history and the failure as plain data. No record holds an array or a tracer."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from jaxcrimes.shape_tracker.report import _html
from jaxcrimes.shape_tracker.report._text import shape_list
from jaxcrimes.source import Origin, Span


@dataclass(frozen=True)
class Operand:
    """An array that went into an operation or came out of it.

    Attributes:
        shape: The shape as your code saw it, so without the mapped axis under ``vmap``.
        dtype: The element type, or None if only the shape is known.
        name: Your expression for it. Only the inputs of a failed operation have one.
        origins: The lines that made it, the most suspect first. Only the inputs of a failed
            operation have them.
    """

    shape: tuple[int, ...]
    dtype: Any
    name: str | None = None
    origins: tuple[Origin, ...] = ()


@dataclass(frozen=True)
class Operation:
    """One call from your code into JAX, or into a library built on it.

    Attributes:
        primitive: The primitive that does the work, such as ``dot_general``; the function's
            name, such as ``softmax``, if it takes several; ``jit`` for a jitted function.
        file: The file's path.
        line: The line's number, from 1.
        source: The line's text, without its indentation.
        inputs: The arrays that went in.
        outputs: The arrays that came out; empty if they could not be told for certain.
    """

    primitive: str
    file: str
    line: int
    source: str
    inputs: tuple[Operand, ...]
    outputs: tuple[Operand, ...]

    def _repr_html_(self) -> str:
        return html_table([self])


@dataclass(frozen=True)
class Change:
    """One way to make the shapes of a failed operation fit.

    Attributes:
        description: The change and what it means, as plain text with code in backticks.
        span: The code to replace, or None if the change cannot be made mechanically.
        replacement: The code to put there.
    """

    description: str
    span: Span | None = None
    replacement: str | None = None


@dataclass(frozen=True)
class FailedOperation(Operation):
    """The :class:`Operation` that raised a shape error. It has no outputs.

    Attributes:
        span: The expression that failed: ``file``, ``line``, ``end_line``, ``column`` and
            ``end_column``. The columns count UTF-8 bytes and may be None.
        message: What is wrong in your names, as plain text with code in backticks.
        suggestion: The descriptions of ``changes`` as one text, a line each, or None.
        origins: Where the offending shapes came from, the most suspect first, one for each line.
        rule: The stable id of the rule that explained the error, such as ``product-sizes``.
        changes: Every change that was found to make the shapes fit.
        notes: What the explanation lacks and why, such as a rule that could not run.
    """

    span: Span
    message: str
    suggestion: str | None
    origins: tuple[Origin, ...]
    rule: str = ""
    changes: tuple[Change, ...] = ()
    notes: tuple[str, ...] = ()


class History(tuple[Operation, ...]):
    """Operations, oldest first."""

    def _repr_html_(self) -> str:
        return html_table(self)


def html_table(operations: Iterable[Operation]) -> str:
    """One row for each operation, and under a failed one what is wrong with it."""
    rows, below = [], []
    for operation in operations:
        inputs = shape_list([operand.shape for operand in operation.inputs])
        outputs = shape_list([operand.shape for operand in operation.outputs], "?")
        if isinstance(operation, FailedOperation):
            outputs = "failed"
            below = [
                _html.paragraph("Shape error", operation.message),
                _html.origin_list(operation.origins),
                _html.paragraph("Try", operation.suggestion),
                *(_html.paragraph("Note", note) for note in operation.notes),
            ]
        place = operation.file, operation.line, operation.source
        rows.append(_html.row(*place, [operation.primitive, inputs, outputs], bool(below)))
    return _html.table(rows) + "".join(below)
