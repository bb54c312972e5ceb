"""The history and the failure as plain data. No record holds an array or a tracer."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from jaxcrimes.shape_tracker import _notebook
from jaxcrimes.source import Origin as Origin
from jaxcrimes.source import Span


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
        return _notebook.table([self], None)


@dataclass(frozen=True)
class FailedOperation(Operation):
    """The :class:`Operation` that raised a shape error. It has no outputs.

    Attributes:
        span: The expression that failed: ``file``, ``line``, ``end_line``, ``column`` and
            ``end_column``. The columns count UTF-8 bytes and may be None.
        message: What is wrong in your names, as plain text with code in backticks.
        suggestion: One change that makes the shapes fit, or None.
        origins: Where the offending shapes came from, the most suspect first, one for each line.
    """

    span: Span
    message: str
    suggestion: str | None
    origins: tuple[Origin, ...]

    def _repr_html_(self) -> str:
        return _notebook.table([], self)


class History(tuple[Operation, ...]):
    """Operations, oldest first."""

    def _repr_html_(self) -> str:
        return _notebook.table(self, None)
