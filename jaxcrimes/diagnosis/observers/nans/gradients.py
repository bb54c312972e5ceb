"""Replays a backward pass whose gradient holds a NaN, to find the derivative that began it."""

from __future__ import annotations

import collections
import dataclasses
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import jax
import numpy as np
from jax.extend.core import JaxprEqn

from jaxcrimes._jax_compat.jaxprs import AnyJaxpr
from jaxcrimes._jax_compat.observing import bind, real_value
from jaxcrimes.diagnosis.observers.nans.operands import Makers, Operand
from jaxcrimes.diagnosis.observers.nans.search import BadCall, Health, first_wrong, health
from jaxcrimes.evidence.code.stacks import Stack
from jaxcrimes.evidence.programs.interpreter import Operation, Site
from jaxcrimes.evidence.programs.replay import Plan, ProgramRun, Replay, Value, as_inputs

# Once there is one NaN every later step has it too, and each search is slow.
_MOST_SEARCHES = 2
_SEARCH_SECONDS = 20
_STEEP = ("log", "log1p", "sqrt", "rsqrt", "pow", "div", "acos", "asin")


@dataclass(frozen=True)
class BadDerivative:
    """The operation at `stack` made the first infinity or NaN of a backward pass.

    It `was_masked` if a zero came back to it. `became_nan` is where its infinity turned into NaN.
    """

    stack: Stack
    was_masked: bool
    became_nan: Stack = ()
    variables: tuple[Operand, ...] = field(default=(), compare=False)
    call: BadCall | None = field(default=None, compare=False)


class DerivativeSearch:
    def __init__(self) -> None:
        self._searches: collections.Counter[Stack] = collections.Counter()

    def in_program(self, run: ProgramRun) -> BadDerivative | None:
        if not self._may_search(run.site.stack):
            return None
        return _search(run.jaxpr, run.inputs, run.site.stack)

    def in_pullback(
        self, repeat: Callable[[], Any], gradients: Any, stack: Stack
    ) -> BadDerivative | None:
        spoiled = [leaf for leaf in jax.tree.leaves(gradients) if has_nan(real_value(leaf))]
        if not spoiled or not self._may_search(stack):
            return None
        values, lane = np.asarray(real_value(spoiled[0])), None
        if values.ndim > spoiled[0].ndim:
            lane = int(np.argwhere(np.isnan(values))[0][0])
        traced = jax.make_jaxpr(repeat)()
        return _search(
            traced, [], stack, [real_value(constant, lane) for constant in traced.consts]
        )

    def _may_search(self, stack: Stack) -> bool:
        self._searches[stack[:1]] += 1
        return self._searches[stack[:1]] <= _MOST_SEARCHES


def _search(
    jaxpr: AnyJaxpr, inputs: list[Any], stack: Stack, consts: list[Any] | None = None
) -> BadDerivative | None:
    replay = Replay(Plan(_operands_if_steep), _FirstCause(), time.monotonic() + _SEARCH_SECONDS)
    constants = consts and [*map(Value, consts)]
    outputs = replay.run(jaxpr, as_inputs(jaxpr, inputs), Site(stack), None, constants)
    return next((out.note for out in outputs if out.note and has_nan(out.array)), None)


def _operands_if_steep(equation: JaxprEqn) -> Sequence[Any]:
    """They are wanted for the message, even where nothing needs the value."""
    return equation.invars if equation.primitive.name in _STEEP else ()


def has_nan(value: Any) -> bool:
    return health(value) is Health.NAN


def is_finite(value: Any) -> bool:
    return health(value) is Health.FINITE


class _FirstCause:
    """Notes on each NaN and infinity of the way back the derivative that began it."""

    def __init__(self) -> None:
        self._makers = Makers()
        self._has_nan_loss = False

    def __call__(self, operation: Operation[Value], outputs: Any) -> BadDerivative | None:
        self._makers.add(operation, outputs or [None])
        equation, site, inputs = operation.equation, operation.site, operation.inputs
        if all(map(is_finite, outputs or ())):
            return None
        is_nan = any(map(has_nan, outputs))
        if cause := next((v.note for v in inputs if v.note and not is_finite(v.array)), None):
            turns = is_nan and not (cause.was_masked or cause.became_nan)
            return dataclasses.replace(cause, became_nan=site.stack) if turns else cause
        if not (site.backward and site.stack and operation.name in ("mul", "div", "dot_general")):
            return None
        if is_nan and not _zero_meets_infinity(equation, inputs, outputs[0]):
            self._has_nan_loss = True
            return None
        # A zero that meets the same NaN later, as a ReLU's does, was not meant to hide it.
        if self._has_nan_loss and any(has_nan(each.array) for each in inputs):
            return None
        shape, (at, _) = np.shape(outputs[0]), first_wrong(outputs[0])
        forward = self._makers.forward_of(operation, shape)
        variables = tuple(self._makers.operands(forward, shape, at)) if forward else ()
        return BadDerivative(site.stack, is_nan, variables=variables)


def _zero_meets_infinity(equation: JaxprEqn, inputs: list[Value], output: Any) -> bool:
    """As against a NaN that the forward pass had too, which no zero was meant to silence."""
    left, right = (np.asarray(value.array) for value in inputs)
    if equation.primitive.name != "dot_general":
        return bool((np.isnan(output) & ((left == 0) | (right == 0))).any())
    # Every NaN is multiplied by zero if it makes no difference what stands in its site.
    with_stand_in = [
        bind(
            equation,
            [np.where(np.isfinite(side), side, side.dtype.type(fill)) for side in (left, right)],
        )[0]
        for fill in (0, 100)
    ]
    return bool(np.array_equal(*with_stand_in))
