"""Replays the user's integer arithmetic, to find results that wrap round or lose a fraction."""

from __future__ import annotations

import ast
import functools
import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import jax
import numpy as np
from jax.extend.core import JaxprEqn, Literal, Var

from jaxcrimes._jax_compat.jaxprs import AnyJaxpr, jaxprs_in, opened
from jaxcrimes.diagnosis.observers.observer import Observer
from jaxcrimes.evidence.code.scope import Scope
from jaxcrimes.evidence.code.stacks import Stack
from jaxcrimes.evidence.code.syntax import statement_path
from jaxcrimes.evidence.programs.contents import type_of
from jaxcrimes.evidence.programs.interpreter import Interpreter, Operation, Site
from jaxcrimes.evidence.programs.replay import (
    OutOfTime,
    Plan,
    ProgramRun,
    Replay,
    Value,
    as_inputs,
)
from jaxcrimes.evidence.programs.wide import contracted
from jaxcrimes.source import Span

_REPLAY_SECONDS = 2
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
    "dot_general": lambda p, a, b: contracted(a, b, *p["dimension_numbers"]),
}
_SAME_SIZE = ("broadcast_in_dim", "reshape", "squeeze", "convert_element_type", "slice")


@dataclass(frozen=True)
class Wraparound:
    """The primitive `operation` should have given `exact`. `operands` are at that element.

    The number that it gave reaches a result.
    """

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
    examines_late = True

    def prepare(self) -> None:
        self._risky = functools.lru_cache(1024)(lambda jaxpr: _Bounds(jaxpr).risky)
        self._plan = functools.lru_cache(256)(self._plan_for)
        self._too_slow: set[AnyJaxpr] = set()
        self._stores: set[Span] = set()

    def wants(self, jaxpr: AnyJaxpr) -> bool:
        return bool(self._risky(jaxpr)) and jaxpr not in self._too_slow

    def examine(self, run: ProgramRun, deadline: float) -> None:
        body, stack, plan = opened(run.jaxpr), run.site.stack, self._plan(run.jaxpr)
        places = [(own or stack)[:1] for own in self._risky(run.jaxpr).values()]
        if not any(self._is_open(span) for place in places for span in place):
            return
        wraps: dict[Span, tuple[JaxprEqn, Wraparound]] = {}
        visit = functools.partial(self._visit, wraps)
        replay = Replay(plan, visit, min(deadline, time.monotonic() + _REPLAY_SECONDS))
        inputs, nothing = as_inputs(run.jaxpr, run.inputs), (False,) * len(body.outvars)
        try:
            replay.run(run.jaxpr, inputs, Site(stack), nothing)
        except OutOfTime:
            self._too_slow.add(run.jaxpr)
        finally:
            for span, (equation, wrap) in wraps.items():
                wrapped = functools.partial(_wrapped_elements, equation)
                self.experiments.begin(span, wrap, run, wrapped, deadline)

    def _plan_for(self, jaxpr: AnyJaxpr) -> Plan:
        risky = self._risky(jaxpr)
        return Plan(lambda equation: equation.invars if id(equation) in risky else ())

    def _is_open(self, span: Span) -> bool:
        is_settled = span in self._stores or self.experiments.is_settled(span)
        return not is_settled and bool(_written_as(span))

    def _visit(
        self, wraps: dict[Span, tuple[JaxprEqn, Wraparound]], operation: Operation[Value], _: object
    ) -> None:
        kind, stack = _kind_of(operation.equation), operation.site.stack
        if not kind or not stack or operation.site.backward or None in operation.inputs:
            return
        span, dtype = stack[0], type_of(operation.equation.outvars[0]).dtype
        if span in wraps or not self._is_open(span) or kind not in _written_as(span):
            return
        arrays = [np.asarray(each.array, np.float64) for each in operation.inputs]
        if kind == "store":
            for value in arrays[0][np.abs(arrays[0] - np.round(arrays[0])) > 1e-3][:1]:
                self._stores.add(span)
                self.report(FractionLost(span, dtype, float(value)))
            return
        exact, is_outside = _exact_result(operation)
        for at in map(tuple, np.argwhere(is_outside)[:1]):
            sides = np.broadcast_arrays(*arrays) if operation.name in ("add", "sub", "mul") else ()
            operands, rank = tuple(int(side[at]) for side in sides), max(a.ndim for a in arrays)
            wrap = Wraparound(stack, operation.name, dtype, float(exact[at]), operands, rank)
            wraps[span] = operation.equation, wrap


def _exact_result(operation: Operation[Value]) -> tuple[np.ndarray, np.ndarray]:
    """And which of its elements do not fit in the dtype."""
    arrays = [np.asarray(each.array, np.float64) for each in operation.inputs]
    limits = np.iinfo(type_of(operation.equation.outvars[0]).dtype)
    with np.errstate(all="ignore"):
        exact = np.asarray(_EXACT[operation.name](operation.params, *arrays))
    return exact, (exact < limits.min) | (exact > limits.max)


def _wrapped_elements(equation: JaxprEqn, operation: Operation[Value]) -> np.ndarray | None:
    if operation.equation is not equation:
        return None
    return _exact_result(operation)[1]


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


class _Bounds(Interpreter[float]):
    """Works out how large each integer can be, without running the program.

    `risky` has the lines of each equation that could go wrong, by its id. A count of booleans, or
    a sum of positions, is not among them.
    """

    def __init__(self, jaxpr: AnyJaxpr) -> None:
        self.risky: dict[int, Stack] = {}
        self._run_on_anything(jaxpr, Site())

    def constant(self, atom: Var | Literal, value: object) -> float:
        if isinstance(atom, Literal) and _largest(atom) < math.inf:
            return float(np.abs(np.asarray(value, float)).max(initial=0))
        return math.inf

    def primitive(self, operation: Operation[float]) -> list[float]:
        equation, stack = operation.equation, operation.site.stack
        for body in jaxprs_in(operation.params):
            self._run_on_anything(body, operation.site)
        sizes = list(map(min, operation.inputs, map(_largest, equation.invars)))
        bound, kind = _largest_result(equation, sizes), _kind_of(equation)
        is_users = kind and (not stack or kind in _written_as(stack[0]))
        if is_users and (kind == "store" or _may_wrap(equation, sizes, bound)):
            self.risky[id(equation)] = stack or self.risky.get(id(equation), ())
        return [bound] * len(operation.wanted)

    def _run_on_anything(self, jaxpr: AnyJaxpr, site: Site) -> None:
        body = opened(jaxpr)
        self.run(body, [math.inf] * len(body.invars), site, None, [math.inf] * len(body.constvars))


def _largest(atom: Var | Literal) -> float:
    """That its dtype can hold, if that is an integer's."""
    dtype = getattr(atom.aval, "dtype", None)
    if not isinstance(dtype, np.dtype) or dtype.kind not in "biu":
        return math.inf
    return 1 if dtype.kind == "b" else np.iinfo(dtype).max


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
