"""Replays a program's indices, to find those that the user wrote outside their array."""

from __future__ import annotations

import ast
import functools
import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.extend.core import JaxprEqn, Literal, Var

from jaxcrimes._jax_compat.jaxprs import AnyJaxpr, jaxprs_in, opened
from jaxcrimes._jax_compat.observing import bind, equation_frames
from jaxcrimes.diagnosis.observers.observer import Observer, is_real
from jaxcrimes.evidence.code.scope import Scope
from jaxcrimes.evidence.code.stacks import Stack, live_instructions, own_stack
from jaxcrimes.evidence.code.syntax import statement_path
from jaxcrimes.evidence.programs.contents import INDEXING, contents, type_of
from jaxcrimes.evidence.programs.interpreter import Flags, Operation, Site
from jaxcrimes.evidence.programs.replay import (
    Plan,
    ProgramRun,
    Replay,
    Value,
    array_of,
    as_inputs,
)
from jaxcrimes.source import Span

_MOST_PLANS = 64
_PLAIN_REPLAYS = 16
_LONGEST_PLAIN_REPLAY = 40
_CONTROL_FLOW = frozenset({"scan", "while", "cond"})


@dataclass(frozen=True)
class Indexing:
    """`x[index]`, `x.at[index].set(...)`, `take` or an embedding's call, as it is written."""

    node: ast.expr
    index: ast.expr
    is_write: bool
    is_embedding: bool = False


@dataclass(frozen=True)
class Overrun:
    """`index` lay outside an axis of `size`. If it was a read, what was read reaches a result."""

    stack: Stack
    syntax: Indexing
    index: int
    size: int


class Indices(Observer):
    examines_late = True

    def prepare(self) -> None:
        self._plan = functools.lru_cache(_MOST_PLANS)(lambda jaxpr: Plan(self._index_operands))
        self._writes: set[Span] = set()
        self._check = functools.lru_cache(_MOST_PLANS)(self._compiled_check)
        self._runs = functools.lru_cache(_MOST_PLANS)(lambda jaxpr: itertools.count())

    def wants(self, jaxpr: AnyJaxpr) -> bool:
        return not INDEXING.isdisjoint(contents(jaxpr))

    def examine(self, run: ProgramRun, deadline: float) -> None:
        if run.site.is_backward:
            return
        # A replay compiles each operation on its own, so a long one is dear even the first time.
        is_long = len(opened(run.jaxpr).eqns) > _LONGEST_PLAIN_REPLAY
        is_dear = is_long or next(self._runs(run.jaxpr)) >= _PLAIN_REPLAYS
        if is_dear and (check := self._check(run.jaxpr)) and not check(run.inputs):
            return
        found: dict[Span, tuple[JaxprEqn, Overrun]] = {}

        def visit(operation: Operation[Value], outputs: object) -> None:
            equation, stack = operation.equation, operation.site.stack
            if not stack or operation.site.backward or not self._index_operands(equation):
                return
            syntax = _indexing_of(equation, stack[0])
            if syntax and stack[0] not in found and (outside := furthest_outside(operation)):
                found[stack[0]] = equation, Overrun(stack, syntax, *outside)

        try:
            replay, nothing = Replay(self._plan(run.jaxpr), visit, deadline), _nothing(run.jaxpr)
            replay.run(run.jaxpr, as_inputs(run.jaxpr, run.inputs), run.start, nothing)
        finally:
            for span, (equation, overrun) in found.items():
                self._try(span, equation, overrun, run, deadline)

    def _try(
        self, span: Span, equation: JaxprEqn, overrun: Overrun, run: ProgramRun, deadline: float
    ) -> None:
        if self._is_settled(span):
            return
        if overrun.syntax.is_write:
            self._writes.add(span)
            self.report(overrun)
        else:
            outside = functools.partial(_read_from_outside, equation)
            self.experiments.begin(span, overrun, run, outside, deadline)
        if self._is_settled(span):
            self._plan.cache_clear()
            self._check.cache_clear()

    def _is_settled(self, span: Span) -> bool:
        return span in self._writes or self.experiments.is_settled(span)

    def _compiled_check(self, jaxpr: AnyJaxpr) -> Callable[[list[Any]], bool] | None:
        """Tells from a run's inputs whether any index overruns, far faster than a replay does."""
        plan, nothing = self._plan(jaxpr), _nothing(jaxpr)
        _, equations, needed = plan.of(jaxpr, nothing)
        if not equations:
            return lambda inputs: False
        names = {each.primitive.name for each in equations}
        names = names.union(*(contents(b) for each in equations for b in jaxprs_in(each.params)))
        if len(equations) == 1 or names & _CONTROL_FLOW:
            return None

        @jax.jit
        def overruns(arrays: list[Any]) -> jax.Array:
            tests = [jnp.array(False)]

            def visit(operation: Operation[Value], outputs: object) -> None:
                if self._index_operands(operation.equation) and not operation.site.backward:
                    for indices, size, width in _ranges(operation):
                        wide = jnp.asarray(indices).astype(int)
                        tests.append(((wide < 0) | (wide > size - width)).any())

            Replay(plan, visit, math.inf).run(jaxpr, list(map(Value, arrays)), Site(), nothing)
            return jnp.stack(tests).any()

        def check(inputs: list[Any]) -> bool:
            pairs = zip(as_inputs(jaxpr, inputs), needed, strict=True)
            return bool(overruns([array_of(value) if flag else None for value, flag in pairs]))

        return check

    def _index_operands(self, equation: JaxprEqn) -> Sequence[Var | Literal]:
        name = equation.primitive.name
        if name not in INDEXING:
            return ()
        for span in own_stack(equation)[:1]:
            if not _indexing_of(equation, span) or self._is_settled(span):
                return ()
        if name.startswith("dynamic"):
            return equation.invars[1 if name == "dynamic_slice" else 2 :]
        return equation.invars[1:2]


def says_what_happens(call: ast.AST | None) -> bool:
    return any(word.arg in ("mode", "fill_value") for word in getattr(call, "keywords", ()))


def _indexing_of(equation: JaxprEqn, span: Span) -> Indexing | None:
    """Equinox's embedding indexes for the user, and leaves no NaN by which to find an overrun."""
    if (written := indexing_at(span)) is not None:
        return written
    frames = equation_frames(equation) if own_stack(equation) else live_instructions()
    if not any(code.co_qualname == "Embedding.__call__" for code, _ in frames):
        return None
    node = next(iter(statement_path(span)), None)
    return Indexing(node, node, False, is_embedding=True) if isinstance(node, ast.Call) else None


@functools.lru_cache(maxsize=1024)
def indexing_at(span: Span) -> Indexing | None:
    """None for a library's indexing, and where the call says what an overrun should do."""
    node = next(iter(statement_path(span)), None)
    if says_what_happens(node):
        return None
    match node:
        case ast.Subscript(slice=index):
            return Indexing(node, index, is_write=False)
        case ast.Call(ast.Attribute(ast.Subscript(ast.Attribute(attr="at"), index), method)):
            return Indexing(node, index, is_write=method != "get")
        case ast.Call() if Scope.at(span).api_name(node) in ("take", "take_along_axis"):
            return Indexing(node, node, is_write=False)
    return None


def _nothing(jaxpr: AnyJaxpr) -> Flags:
    return (False,) * len(opened(jaxpr).outvars)


def furthest_outside(operation: Operation[Value]) -> tuple[int, int] | None:
    """The index that lies furthest outside, as it was written, and the size of its axis."""
    for indices, size, width in _ranges(operation):
        indices = np.asarray(indices)
        if (outside := indices[(indices < 0) | (indices > size - width)]).size:
            index = outside.max() if outside.max() >= 0 else outside.min()
            return int(index - size if index < 0 else index), size
    return None


def _ranges(operation: Operation[Value]) -> Iterator[tuple[Any, int, int]]:
    """For each indexed axis: the indices, its size, and how many elements an index covers."""
    equation, inputs = operation.equation, operation.inputs
    name, params = operation.name, operation.params
    shape = type_of(equation.invars[0]).shape
    if name.startswith("dynamic"):
        widths = params.get("slice_sizes") or type_of(equation.invars[1]).shape
        for start, size, width in zip(inputs[-len(shape) :], shape, widths, strict=True):
            yield start.array, size, width
        return
    numbers, indices = params["dimension_numbers"], inputs[1].array
    indices = np.asarray(indices) if is_real(indices) else indices
    axes = numbers.start_index_map if name == "gather" else numbers.scatter_dims_to_operand_dims
    for position, axis in enumerate(axes):
        width = params["slice_sizes"][axis] if name == "gather" else 1
        yield indices[..., position], shape[axis], width


def _read_from_outside(read: JaxprEqn, operation: Operation[Value]) -> np.ndarray | bool | None:
    """Which elements of the operation's result, if it is that read."""
    if operation.equation is not read or not furthest_outside(operation):
        return None
    if operation.name != "gather":
        return True
    filling = {"mode": jax.lax.GatherScatterMode.FILL_OR_DROP, "fill_value": 0}
    source, indices = (value.array for value in operation.inputs)
    ones = np.ones(np.shape(source), np.int8)
    return np.asarray(bind(read.replace(params=read.params | filling), [ones, indices])[0]) == 0
