"""The graph that the recorder builds: values, and the steps of the user's code that made them."""

from __future__ import annotations

import ast
import weakref
from types import CodeType
from typing import Any, NamedTuple

from jaxcrimes._jax_compat.tracers import Tracer
from jaxcrimes.shape_tracker._names import called_name, primitive_name
from jaxcrimes.shape_tracker._records import Operand, Operation
from jaxcrimes.source import Span, enclosing_nodes, source_line, span_at

Shape = tuple[int, ...]


class ArrayType(NamedTuple):
    """Stands in for an abstract value where there is none, as for a NumPy array."""

    shape: Shape
    dtype: Any


def is_key(shape: Shape, dtype: Any) -> bool:
    """Whether this is the type of a single random key, whose shape says nothing of the data."""
    return (str(dtype).startswith("key") and not shape) or (str(dtype), shape) == ("uint32", (2,))


class Value(weakref.ref):
    """What is known of one array or tracer; a weak reference to it.

    `twin` is the same data seen from the other side of a transformation: the array that a
    traced argument stands for, or the tracer that a function returned for this result.
    """

    __slots__ = ("aval", "step", "twin", "used_by_own_step")
    aval: Any
    step: Step | None
    twin: Value | None
    used_by_own_step: bool

    @property
    def shape(self) -> Shape:
        return tuple(self.aval.shape)


def new_value(array: Any, aval: Any, step: Step | None, twin: Value | None = None) -> Value:
    """Build a `Value`; an `__init__` would cost as much as the rest of recording an array."""
    value = Value(array)
    value.aval = aval
    value.step = step
    value.twin = twin
    value.used_by_own_step = False
    return value


class Step:
    """One call from user code into a library, however many primitives it runs."""

    __slots__ = (
        "also_read",
        "code",
        "events",
        "in_library",
        "inputs",
        "made",
        "number",
        "offset",
        "outputs",
        "transformed",
    )

    def __init__(
        self, code: CodeType, offset: int, inputs: list[Value], events: tuple[str, ...] = ()
    ) -> None:
        self.code = code
        self.offset = offset
        self.inputs = inputs
        # The primitives and jitted functions that it ran.
        self.events = events
        self.number = 0
        # Arrays that it used without being passed them, such as a layer's weights.
        self.also_read: tuple[Value, ...] = ()
        self.made: list[Value] = []
        self.outputs = self.made
        self.in_library = self.transformed = False

    @property
    def parents(self) -> list[Value]:
        return [*self.inputs, *self.also_read]

    @property
    def span(self) -> Span:
        lines = (line for start, end, line in self.code.co_lines() if start <= self.offset < end)
        return span_at(self.code, self.offset, next(lines, None) or self.code.co_firstlineno)

    @property
    def node(self) -> ast.AST | None:
        return next(iter(enclosing_nodes(self.span)), None)

    @property
    def primitive(self) -> str:
        composite = self.in_library or self.transformed
        return primitive_name(self.events, composite, lambda: called_name(self.node))

    def settle(self, last_made: list[Value]) -> None:
        """Work out the outputs of a call that has returned: what it made that outlives it."""
        living = [(value, array) for value in self.made if (array := value()) is not None]
        # A trace keeps intermediates alive too, so there a result must also be unused so far.
        is_traced = any(isinstance(array, Tracer) for _, array in living)
        outputs = []
        for value, _ in living:
            wrapper = value.twin if value.step is None else None
            is_intermediate = is_traced and (wrapper or value).used_by_own_step
            if not is_intermediate and (wrapper is None or wrapper() is None):
                outputs.append(value)
        if not (self.in_library or self.transformed):
            # JAX's own functions return all of their last result, even if the caller drops it.
            last = set(map(id, last_made))
            if all(id(value) in last for value in outputs):
                outputs = last_made
        self.outputs = outputs

    def as_operation(self) -> Operation:
        span = self.span
        inputs, outputs = (
            tuple(Operand(value.shape, value.aval.dtype) for value in values)
            for values in (self.inputs, self.outputs)
        )
        source = source_line(span.file, span.line).strip()
        return Operation(self.primitive, span.file, span.line, source, inputs, outputs)
