"""The graph that the recorder builds: values, and the steps of the user's code that made them."""

from __future__ import annotations

import ast
import weakref
from collections.abc import Iterable, Sequence
from functools import cached_property, partial
from types import CodeType, FrameType
from typing import Any, NamedTuple

from jax.core import ShapedArray, Tracer

from jaxcrimes.shape_tracker.recording._operation_names import (
    called_name,
    primitive_name,
    unaliased,
)
from jaxcrimes.shape_tracker.report import Operand, Operation
from jaxcrimes.source import Span, enclosing_nodes, source_line, span_at

Shape = tuple[int, ...]
# The referent of a `Value` whose array is not at hand.
NO_ARRAY = object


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
    # A weak reference would compare the arrays.
    __eq__, __ne__, __hash__ = object.__eq__, object.__ne__, object.__hash__
    aval: ShapedArray | ArrayType
    step: Step | None
    twin: Value | None
    used_by_own_step: bool

    @property
    def shape(self) -> Shape:
        return tuple(self.aval.shape)


def new_value(
    array: object, aval: ShapedArray | ArrayType, step: Step | None, twin: Value | None = None
) -> Value:
    """Build a `Value`; an `__init__` would cost as much as the rest of recording an array."""
    value = Value(array)
    value.aval = aval
    value.step = step
    value.twin = twin
    value.used_by_own_step = False
    return value


class Step(Value):
    """One call from user code into a library, however many primitives it runs.

    Most calls make one array. To cost one object, such a step is itself that array's `Value`.
    """

    # One is made for every operation, so what is seldom set has a default here, and no slot.
    __slots__ = ("__dict__", "code", "events", "given", "number", "offset")
    code: CodeType
    offset: int
    number: int
    # Its inputs; a single one bare, to spare the garbage collector a list. None once forgotten.
    given: Value | list[Value] | None
    # The primitives and jitted functions that it ran.
    events: tuple[str, ...]
    # Arrays that it used without being passed them, such as a layer's weights.
    also_read: tuple[Value, ...] = ()
    # For a call of the user's jitted function, the calls in which that function was traced.
    traced_calls: Sequence[Step] = ()
    twin = None
    in_library = transformed = used_by_own_step = False
    is_listed = is_own_result = True

    @property
    def step(self) -> Step | None:  # type: ignore[override]
        return None if self.given is None else self

    @property
    def inputs(self) -> list[Value]:
        return [self.given] if isinstance(self.given, Value) else self.given or []

    @cached_property
    def made(self) -> list[Value]:
        return [self]

    @cached_property
    def outputs(self) -> list[Value]:
        return self.made

    @property
    def parents(self) -> list[Value]:
        return [*self.inputs, *self.also_read]

    @property
    def span(self) -> Span:
        return span_at(self.code, self.offset)

    @property
    def node(self) -> ast.AST | None:
        return next(iter(enclosing_nodes(self.span)), None)

    @property
    def primitive(self) -> str:
        composite = self.in_library or self.transformed
        resolve = partial(unaliased, file=self.code.co_filename)
        return primitive_name(self.events, composite, lambda: called_name(self.node, resolve))

    def traced_call(self, calls: Iterable[Step]) -> Step | None:
        """The one among these calls of a jitted function that had this one's shapes."""

        def shapes(step: Step) -> list[list[Shape]]:
            return [[value.shape for value in side] for side in (step.inputs, step.outputs)]

        return next((call for call in calls if shapes(call) == shapes(self)), None)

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

    def as_operation(self, parents: list[Value]) -> Operation:
        """`parents` is what `inputs` was, since an old step is made to forget them."""
        span = self.span
        inputs, outputs = (
            tuple(Operand(value.shape, value.aval.dtype) for value in values)
            for values in (parents, self.outputs)
        )
        source = source_line(span.file, span.line).strip()
        return Operation(self.primitive, span.file, span.line, source, inputs, outputs)


class _GeneralStep(Step):
    """A step whose results are values of their own."""

    __slots__ = ("made", "outputs", "traced_calls")
    is_own_result = False


def begin_step(frame: FrameType, inputs: list[Value], event: str) -> Step:
    step = _GeneralStep(NO_ARRAY)
    step.code = frame.f_code
    step.offset = frame.f_lasti
    step.given = inputs
    step.events = (event,)
    step.made = step.outputs = []
    step.traced_calls = ()
    return step
