"""Replays the user's integer arithmetic, to find results that wrap round or lose a fraction."""

from __future__ import annotations

import ast
import collections
import functools
import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import jax
import numpy as np
from jax.extend.core import JaxprEqn, Literal, Var

from jaxcrimes._jax_compat.jaxprs import AnyJaxpr, jaxprs_in, opened
from jaxcrimes._jax_compat.observing import called_body
from jaxcrimes.diagnosis.observers.observer import Observer, ProgramRun, is_sampled
from jaxcrimes.evidence.code.scope import Scope
from jaxcrimes.evidence.code.stacks import Stack, live_stack, own_stack
from jaxcrimes.evidence.code.syntax import statement_path
from jaxcrimes.evidence.programs.contents import type_of
from jaxcrimes.evidence.programs.replay import OutOfTime, Place, Plan, Replay, as_inputs
from jaxcrimes.source import Span

_REPLAY_SECONDS = 2
_LONGEST_EAGER_PROGRAM = 4
_ARITHMETIC = (
    *("sum", "prod", "cumsum", "cumprod", "dot", "matmul", "vdot", "einsum", "square", "power"),
    *("add", "subtract", "multiply", "diff", "outer"),
)
# Each gives the true result from float64 operands and the equation's parameters.
_EXACT: dict[str, Callable[..., Any]] = {
    "add": lambda p, a, b: a + b,
    "sub": lambda p, a, b: a - b,
    "mul": lambda p, a, b: a * b,
    "square": lambda p, a: a * a,
    "integer_pow": lambda p, a: a ** p["y"],
    "reduce_sum": lambda p, a: a.sum(p["axes"]),
    "reduce_prod": lambda p, a: a.prod(p["axes"]),
    "cumsum": lambda p, a: a.cumsum(p["axis"]),
    "cumprod": lambda p, a: a.cumprod(p["axis"]),
    "dot_general": lambda p, a, b: _contracted(a, b, *p["dimension_numbers"]),
}
_SAME_SIZE = ("broadcast_in_dim", "reshape", "squeeze", "convert_element_type", "slice")


@dataclass(frozen=True)
class Wraparound:
    """The primitive `operation` should have given `exact`. `operands` are at that element."""

    stack: Stack
    operation: str
    dtype: np.dtype
    exact: float
    operands: tuple[int, ...]
    rank: int


@dataclass(frozen=True)
class FractionLost:
    """`value` was stored into an array of integers."""

    span: Span
    dtype: np.dtype
    value: float


class Integers(Observer):
    def prepare(self) -> None:
        self._risky = functools.lru_cache(1024)(_risky_equations)
        self._plan = functools.lru_cache(256)(self._plan_for)
        self._runs: collections.Counter[AnyJaxpr] = collections.Counter()
        self._too_slow: set[AnyJaxpr] = set()
        self._seen: set[Span] = set()

    def wants(self, jaxpr: AnyJaxpr) -> bool:
        return bool(self._risky(jaxpr)) and jaxpr not in self._too_slow

    def examine(self, run: ProgramRun, deadline: float) -> None:
        body = opened(run.jaxpr)
        self._runs[run.jaxpr] += 1
        if len(body.eqns) > _LONGEST_EAGER_PROGRAM and not is_sampled(self._runs[run.jaxpr]):
            return
        stack, plan = live_stack(), self._plan(run.jaxpr)
        places = [(own or stack)[:1] for own in self._risky(run.jaxpr).values()]
        if not any(self._is_open(span) for place in places for span in place):
            return
        replay = Replay(plan, self._visit, min(deadline, time.monotonic() + _REPLAY_SECONDS))
        inputs, nothing = as_inputs(run.jaxpr, run.inputs), (False,) * len(body.outvars)
        try:
            replay.run(run.jaxpr, inputs, nothing, Place(stack))
        except OutOfTime:
            self._too_slow.add(run.jaxpr)

    def _plan_for(self, jaxpr: AnyJaxpr) -> Plan:
        risky = self._risky(jaxpr)
        return Plan(lambda equation: equation.invars if id(equation) in risky else ())

    def _is_open(self, span: Span) -> bool:
        return span not in self._seen and bool(_written_as(span))

    def _visit(self, equation: JaxprEqn, place: Place, inputs: list[Any], outputs: object) -> None:
        kind = _kind_of(equation)
        if not kind or not place.stack or place.backward or None in inputs:
            return
        span, dtype = place.stack[0], type_of(equation.outvars[0]).dtype
        if span in self._seen or kind not in _written_as(span):
            return
        arrays = [np.asarray(each.array, np.float64) for each in inputs]
        if kind == "store":
            for value in arrays[0][np.abs(arrays[0] - np.round(arrays[0])) > 1e-3][:1]:
                self._seen.add(span)
                self.report(FractionLost(span, dtype, float(value)))
            return
        name, limits = equation.primitive.name, np.iinfo(dtype)
        with np.errstate(all="ignore"):
            exact = np.asarray(_EXACT[name](equation.params, *arrays))
        for at in map(tuple, np.argwhere((exact < limits.min) | (exact > limits.max))[:1]):
            sides = np.broadcast_arrays(*arrays) if name in ("add", "sub", "mul") else ()
            operands = tuple(int(side[at]) for side in sides)
            self._seen.add(span)
            rank = max(each.ndim for each in arrays)
            self.report(Wraparound(place.stack, name, dtype, float(exact[at]), operands, rank))


def _contracted(left: np.ndarray, right: np.ndarray, summed: Any, batched: Any) -> np.ndarray:
    """The axes of the result may be in another order than JAX's."""
    first, second = list(range(left.ndim)), list(range(left.ndim, left.ndim + right.ndim))
    for a, b in zip((*summed[0], *batched[0]), (*summed[1], *batched[1]), strict=True):
        second[b] = a
    kept = sorted({*first, *second} - set(summed[0]))
    return np.einsum(left, first, right, second, kept, optimize=True)


def _kind_of(equation: JaxprEqn) -> str:
    """`arithmetic` or `store`, for an equation that could give a wrong integer."""
    name = equation.primitive.name
    if name not in _EXACT and name != "convert_element_type":
        return ""
    dtype = type_of(equation.outvars[0]).dtype
    if not isinstance(dtype, np.dtype) or dtype.kind not in "iu":
        return ""
    if name in _EXACT:  # Wide unsigned integers are what people choose in order to wrap.
        return "arithmetic" if dtype.kind == "i" or dtype.itemsize < 4 else ""
    return "store" if jax.dtypes.issubdtype(type_of(equation.invars[0]).dtype, np.floating) else ""


@functools.lru_cache(maxsize=1024)
def _written_as(span: Span) -> tuple[str, ...]:
    """What the user's own code does there. The arithmetic inside a library is the library's."""
    match next(iter(statement_path(span)), None):
        case ast.BinOp(op=op) | ast.AugAssign(op=op):
            is_plain = isinstance(op, ast.Add | ast.Sub | ast.Mult | ast.Pow | ast.MatMult)
            return ("arithmetic",) if is_plain else ()
        case ast.Call(ast.Attribute(ast.Subscript(ast.Attribute(attr="at")), method)):
            return () if method == "get" else ("store",)
        case ast.Call(keywords=keywords) as call if all(k.arg != "dtype" for k in keywords):
            name = Scope.at(span).api_name(call)
            return ("arithmetic",) if name in _ARITHMETIC else ("store",) * (name == "full_like")
    return ()


def _risky_equations(jaxpr: AnyJaxpr) -> dict[int, Stack]:
    """Each one's id and lines. A count of booleans, or a sum of positions, is not among them."""
    risky: dict[int, Stack] = {}

    def walk(body: AnyJaxpr, inputs: Sequence[float], stack: Stack) -> list[float]:
        body = opened(body)
        largest: dict[Var, float] = dict(zip(body.invars, inputs, strict=False))

        def read(atom: Var | Literal) -> float:
            dtype = getattr(atom.aval, "dtype", None)
            if not isinstance(dtype, np.dtype) or dtype.kind not in "biu":
                return math.inf
            if isinstance(atom, Literal):
                return float(np.abs(np.asarray(atom.val, float)).max(initial=0))
            return min(largest.get(atom, math.inf), 1 if dtype.kind == "b" else np.iinfo(dtype).max)

        for equation in body.eqns:
            sizes, kind = list(map(read, equation.invars)), _kind_of(equation)
            inner, called = list(jaxprs_in(equation.params)), called_body(equation)
            here = (own_stack(equation) or stack) if kind or inner else ()
            results = [walk(each, sizes if called else (), here) for each in inner]
            bound = _largest_result(equation, sizes)
            largest.update(zip(equation.outvars, results[0] if called else [bound], strict=False))
            is_users = kind and (not here or kind in _written_as(here[0]))
            if is_users and (kind == "store" or _may_wrap(equation, sizes, bound)):
                risky[id(equation)] = here or risky.get(id(equation), ())
        return list(map(read, body.outvars))

    walk(jaxpr, (), ())
    return risky


def _may_wrap(equation: JaxprEqn, sizes: list[float], bound: float) -> bool:
    dtype, name = type_of(equation.outvars[0]).dtype, equation.primitive.name
    is_counting = name in ("add", "sub") and dtype.itemsize >= 4 and min(sizes) <= 1024
    return not is_counting and (bound > np.iinfo(dtype).max or (name, dtype.kind) == ("sub", "u"))


def _largest_result(equation: JaxprEqn, sizes: list[float]) -> float:
    name = equation.primitive.name
    if name in ("add", "sub", "mul"):
        return math.prod(sizes) if name == "mul" else sum(sizes)
    if name in ("reduce_sum", "cumsum"):
        return sizes[0] * math.prod(type_of(equation.invars[0]).shape)
    if name in ("iota", "argmax", "argmin"):
        return math.prod(type_of([*equation.invars, *equation.outvars][0]).shape)
    return sizes[0] if name in _SAME_SIZE else math.inf
