"""Which step made each array, remembered without keeping any array alive."""

from __future__ import annotations

import dataclasses
import inspect
from collections.abc import Iterable
from itertools import islice
from types import CodeType, FrameType
from typing import Any

import jax
import numpy as np
from jax.core import ShapedArray, Tracer
from jax.extend.core import ClosedJaxpr, Jaxpr, Literal, Var

from jaxcrimes._jax_compat import tracers
from jaxcrimes._jax_compat.tracers import StagedTracer
from jaxcrimes.shape_tracker.recording._steps import NO_ARRAY, ArrayType, Step, Value, new_value

# Arrays recorded on each side of one call, so that a huge pytree costs a bounded time.
MOST_ARRAYS = 64
# The same for a call of a compiled function, which must cost microseconds whatever it is passed.
_MOST_PER_COMPILED_CALL, _MOST_PER_PYTREE = 16, 7
# Steps of ancestry kept for an array that outlives the recent steps.
_ANCESTRY = 16
_DEEPEST_CONTAINER = 8
NEVER_ARRAYS = frozenset({type(None), bool, int, float, str, slice})
_ARRAY, _NUMPY, _SEQUENCE, _MAPPING, _RECORD, _UPDATE, _OTHER = range(7)


class _Kinds(dict[type, int]):
    def __missing__(self, cls: type) -> int:
        if len(self) > 512:  # programs can make classes without end
            self.clear()
        if issubclass(cls, Tracer | jax.Array):
            kind = _ARRAY
        elif issubclass(cls, np.ndarray):
            kind = _NUMPY
        elif issubclass(cls, tuple | list):
            kind = _SEQUENCE
        elif issubclass(cls, dict):
            kind = _MAPPING
        elif cls.__module__.startswith("jax.") and hasattr(cls, "set") and hasattr(cls, "index"):
            kind = _UPDATE  # what `x.at[i]` gives
        else:
            kind = _RECORD if dataclasses.is_dataclass(cls) else _OTHER
        self[cls] = kind
        return kind


_kinds = _Kinds()


def is_array(value: object) -> bool:
    """True for JAX arrays, NumPy arrays, and tracers of arrays."""
    return _kinds[type(value)] <= _NUMPY and hasattr(value, "shape")


def arrays_in(
    items: Iterable[Any], limit: int = MOST_ARRAYS, found: list[Any] | None = None, depth: int = 0
) -> list[Any]:
    """The arrays in nested containers. Unlike flattening a pytree, this runs no user code."""
    if found is None:
        found = []
    for item in items:
        kind = _kinds[type(item)]
        if kind == _ARRAY or (kind == _NUMPY and item.ndim):
            found.append(item)
        elif kind in (_OTHER, _NUMPY) or depth == _DEEPEST_CONTAINER:
            continue
        else:
            arrays_in(islice(_contents(item, kind), MOST_ARRAYS), limit, found, depth + 1)
        if len(found) >= limit:
            break
    return found


def _contents(container: Any, kind: int) -> Iterable[Any]:
    if kind == _SEQUENCE:
        return container
    if kind == _UPDATE:
        return getattr(container, "array", None), container.index
    return dict.values(container if kind == _MAPPING else getattr(container, "__dict__", {}))


def first_arrays(trees: Any) -> list[Any]:
    """A few arrays from each pytree, so that those after a large one are not crowded out."""
    found: list[Any] = []
    for tree in trees if type(trees) is tuple else (trees,):
        arrays_in((tree,), len(found) + _MOST_PER_PYTREE, found)
        if len(found) >= _MOST_PER_COMPILED_CALL:
            break
    return found


def _type_of(array: Any) -> ShapedArray | ArrayType:
    aval = getattr(array, "aval", None)
    return ArrayType(array.shape, array.dtype) if aval is None else aval


class ValueTable:
    """Finds the `Value` of an array by its identity, and of a jaxpr's variable."""

    def __init__(self) -> None:
        # The frames of a loop whose body has just begun to be traced, until the recorder looks.
        self.new_loop: tuple[FrameType, FrameType] | None = None
        self.by_array: dict[int, Value] = {}
        self._by_variable: dict[int, tuple[Var | Literal, Value]] = {}
        # Hashing a code object is slow, so these go by its id, and hold it to keep the id unique.
        self._parameters: dict[int, tuple[CodeType, tuple[str, ...]]] = {}

    def arguments_of(self, frame: FrameType) -> list[object]:
        """The arguments of a running call."""
        code = frame.f_code
        if (known := self._parameters.get(id(code))) is None:
            names, *starred = inspect.getargs(code)
            known = self._parameters[id(code)] = code, (*names, *filter(None, starred))
        return [*map(frame.f_locals.get, known[1])]

    def find_in(self, items: Iterable[Any]) -> list[Value]:
        """The values of the arrays among `items`, and in the containers among them."""
        found, by_array = [], self.by_array
        for item in items:
            if (cls := type(item)) in NEVER_ARRAYS:
                continue
            value = by_array.get(id(item))
            if value is not None and value() is item:
                found.append(value)
            elif cls is tuple and NEVER_ARRAYS.issuperset(map(type, item[:MOST_ARRAYS])):
                continue  # A shape, or some axes.
            elif _kinds[cls] != _OTHER and len(found) < MOST_ARRAYS:
                found += filter(None, map(self.find, arrays_in((item,))))
        return found

    def find(self, array: object, inside: FrameType | None = None) -> Value | None:
        """An array's value. After an error, `inside` is the frame that held it."""
        value = self.by_array.get(id(array))
        if value is not None and value() is array:
            return value
        return self._meet(array, inside) if is_array(array) else None

    def take_new_loop(self) -> tuple[FrameType, FrameType] | None:
        loop, self.new_loop = self.new_loop, None
        return loop

    def of_variable(self, variable: Var | Literal | None) -> Value | None:
        return self._by_variable.get(id(variable), (None, None))[1]

    def _meet(self, array: object, inside: FrameType | None) -> Value | None:
        """Describe an array that no step made; a tracer may stand for one that a step did."""
        aval = _type_of(array)
        if not hasattr(aval, "shape"):
            return None
        if isinstance(array, Tracer) and type(array) is StagedTracer:
            variable = tracers.variable_of(array)
            if id(variable) not in self._by_variable and (
                start := tracers.trace_start(array, inside)
            ):
                self.new_loop = start.loop or self.new_loop
                for argument, outer in start.arguments:
                    value = new_value(NO_ARRAY, _type_of(argument), None, self.find(outer, inside))
                    self._by_variable[id(argument)] = (argument, value)
            twin = self.of_variable(variable)
        else:
            twin = self.find(tracers.wrapped_value(array), inside)
        value = self.by_array[id(array)] = new_value(array, aval, None, twin)
        return value

    def add(self, result: object, step: Step, body: Jaxpr | ClosedJaxpr | None) -> list[Value]:
        """Record a step's results. `body` is the jaxpr that computed them, if it is the user's."""
        made = []
        for array in (result,) if _kinds[type(result)] == _ARRAY else arrays_in((result,)):
            aval = getattr(array, "aval", None) or _type_of(array)
            if not hasattr(aval, "shape"):
                continue
            value = new_value(array, aval, step)
            if issubclass(type(array), Tracer):
                self._add_levels_below(array, value)
            self.by_array[id(array)] = value
            made.append(value)
        if body is not None and len(variables := tracers.output_variables(body)) >= len(made):
            for value, variable in zip(made, variables, strict=False):
                inner = self.of_variable(variable)
                if inner is not None and inner.shape in (value.shape, value.shape[1:]):
                    value.twin = inner
        return made

    def _add_levels_below(self, tracer: object, value: Value) -> None:
        """What a tracer wraps is what the caller of the transformation will receive."""
        while type(tracer) is not StagedTracer and is_array(inner := tracers.wrapped_value(tracer)):
            tracer, value = inner, new_value(inner, _type_of(inner), None, value)
            self.by_array[id(inner)] = value
        if type(tracer) is StagedTracer and (variable := tracers.variable_of(tracer)) is not None:
            self._by_variable[id(variable)] = (variable, value)

    def unwrapped(self, made: list[Value]) -> list[Value]:
        """The values of every level below these tracers."""
        below = []
        for value in made:
            array = value()
            while (inner := self.find(array := tracers.wrapped_value(array))) is not None:
                below.append(inner)
        return below

    def sweep(self, old: list[Step], oldest_young: int, pinned: list[Value]) -> list[Step]:
        """Drop dead arrays, and unlink and drop the old steps that no living array needs."""
        self.by_array = {key: v for key, v in self.by_array.items() if v() is not None}
        needed: set[Step] = set()
        generation = [*self.by_array.values(), *pinned]
        for _ in range(_ANCESTRY):
            parents = []
            for value in generation:
                if value.twin is not None:
                    parents.append(value.twin)
                if value.step is not None and value.step not in needed:
                    needed.add(value.step)
                    parents += value.step.parents
            generation = parents
        for step in old:
            if step.number < oldest_young and step not in needed:
                step.given = None
                if not step.is_own_result or len(step.events) > 1:
                    step.also_read = ()
                    for value in step.made[step.is_own_result :]:
                        value.step = value.twin = None
        self._by_variable = {
            key: (variable, value)
            for key, (variable, value) in self._by_variable.items()
            if (maker := value.step or (value.twin.step if value.twin else None))
            and (maker.number >= oldest_young or maker in needed)
        }
        return sorted((s for s in needed if s.number < oldest_young), key=lambda s: s.number)
