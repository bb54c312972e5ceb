"""Replays a program's indices, to find those that the user wrote outside their array."""

from __future__ import annotations

import ast
import collections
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

from jaxcrimes._jax_compat.jaxprs import AnyJaxpr, opened
from jaxcrimes._jax_compat.observing import bind, equation_frames
from jaxcrimes.diagnosis.observers.observer import Observer, ProgramRun, is_real
from jaxcrimes.evidence.code.scope import Scope
from jaxcrimes.evidence.code.stacks import live_instructions, live_stack, own_stack
from jaxcrimes.evidence.code.syntax import statement_path
from jaxcrimes.evidence.programs.contents import INDEXING, contents, equation_contents, type_of
from jaxcrimes.evidence.programs.replay import (
    CannotReplay,
    Place,
    Plan,
    Replay,
    Value,
    Visit,
    array_of,
    as_inputs,
)
from jaxcrimes.source import Span

_MOST_PLANS = 64
_MOST_REPORTS = 3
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
    """`index` lay outside an axis of `size`. `reaches_result` runs the program twice."""

    span: Span
    syntax: Indexing
    index: int
    size: int
    reaches_result: Callable[[], bool]


class Indices(Observer):
    def prepare(self) -> None:
        self._plan = functools.lru_cache(_MOST_PLANS)(lambda jaxpr: Plan(self._index_operands))
        self._reports: collections.Counter[Span] = collections.Counter()
        self._check = functools.lru_cache(_MOST_PLANS)(self._compiled_check)
        self._runs = functools.lru_cache(_MOST_PLANS)(lambda jaxpr: itertools.count())

    def wants(self, jaxpr: AnyJaxpr) -> bool:
        return not INDEXING.isdisjoint(contents(jaxpr))

    def examine(self, run: ProgramRun, deadline: float) -> None:
        # A replay compiles each operation on its own, so a long one is dear even the first time.
        is_long = len(opened(run.jaxpr).eqns) > _LONGEST_PLAIN_REPLAY
        is_dear = is_long or next(self._runs(run.jaxpr)) >= _PLAIN_REPLAYS
        if is_dear and (check := self._check(run.jaxpr)) and not check(run.inputs):
            return
        found: set[Span] = set()

        def visit(equation: JaxprEqn, place: Place, inputs: list[Any], outputs: object) -> None:
            if not place.stack or place.backward or not self._index_operands(equation):
                return
            span, syntax = place.stack[0], _indexing_of(equation, place.stack[0])
            if syntax and span not in found and (outside := first_outside(equation, inputs)):
                found.add(span)
                self._reports[span] += 1
                if self._reports[span] == _MOST_REPORTS:
                    self._plan.cache_clear()
                    self._check.cache_clear()
                reaches = functools.partial(_reaches_result, run, equation, deadline)
                self.report(Overrun(span, syntax, *outside, reaches))

        _replay(run, self._plan(run.jaxpr), visit, deadline, wants_outputs=False)

    def _compiled_check(self, jaxpr: AnyJaxpr) -> Callable[[list[Any]], bool] | None:
        """Tells from a run's inputs whether any index overruns, far faster than a replay does."""
        body, plan = opened(jaxpr), self._plan(jaxpr)
        nothing = (False,) * len(body.outvars)
        _, equations, needed = plan.of(jaxpr, nothing)
        if not equations:
            return lambda inputs: False
        is_straight = all(_CONTROL_FLOW.isdisjoint(equation_contents(each)) for each in equations)
        if len(equations) == 1 or not is_straight:
            return None

        @jax.jit
        def overruns(arrays: list[Any]) -> jax.Array:
            tests = [jnp.array(False)]

            def visit(equation: JaxprEqn, place: Place, inputs: list[Any], outputs: object) -> None:
                if self._index_operands(equation) and not place.backward:
                    for indices, size, width in _ranges(equation, inputs):
                        wide = jnp.asarray(indices).astype(int)
                        tests.append(((wide < 0) | (wide > size - width)).any())

            Replay(plan, visit, math.inf).run(jaxpr, list(map(Value, arrays)), nothing, Place(()))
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
            if not _indexing_of(equation, span) or self._reports[span] >= _MOST_REPORTS:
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


def _replay(
    run: ProgramRun, plan: Plan, visit: Visit, deadline: float, wants_outputs: bool
) -> list[Any]:
    wanted = (wants_outputs,) * len(opened(run.jaxpr).outvars)
    inputs = as_inputs(run.jaxpr, run.inputs)
    return Replay(plan, visit, deadline).run(run.jaxpr, inputs, wanted, Place(live_stack()))


def first_outside(equation: JaxprEqn, inputs: list[Any]) -> tuple[int, int] | None:
    """An index as it was written, and the size of its axis."""
    for indices, size, width in _ranges(equation, inputs):
        indices = np.asarray(indices)
        for index in indices[(indices < 0) | (indices > size - width)].flat:
            return int(index - size if index < 0 else index), size
    return None


def _ranges(equation: JaxprEqn, inputs: list[Any]) -> Iterator[tuple[Any, int, int]]:
    """For each indexed axis: the indices, its size, and how many elements an index covers."""
    name, params = equation.primitive.name, equation.params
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


def _reaches_result(run: ProgramRun, read: JaxprEqn, deadline: float) -> bool:
    """Whether the program's results change when other numbers are read from outside the array."""
    is_number = jnp.issubdtype(type_of(read.outvars[0]).dtype, jnp.number)
    if read.primitive.name not in ("gather", "dynamic_slice") or not is_number:
        return True

    def disturb(equation: JaxprEqn, place: Place, inputs: list[Any], outputs: Any) -> None:
        if equation is not read or not first_outside(equation, inputs):
            return
        inside = False
        if equation.primitive.name == "gather":
            filling = {"mode": jax.lax.GatherScatterMode.FILL_OR_DROP, "fill_value": 0}
            marker = equation.replace(params=equation.params | filling)
            inside = bind(marker, [jnp.ones_like(inputs[0].array), inputs[1].array])[0] == 1
        outputs[0] = jnp.where(inside, outputs[0], jnp.nan_to_num(outputs[0]) + 1)

    try:
        plain, disturbed = (
            _replay(run, Plan(lambda equation: ()), visit, deadline, wants_outputs=True)
            for visit in (lambda *_: None, disturb)
        )
    except CannotReplay:
        return True
    return any(jnp.any(a.array != b.array) for a, b in zip(plain, disturbed, strict=True))
