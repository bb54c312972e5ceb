"""Crime 12: on the way back a zero meets an infinity, and the NaN reaches the gradient."""

from __future__ import annotations

import collections
import contextlib
import time
from collections.abc import Callable
from typing import Any

import jax
import numpy as np

from jaxcrimes._jax_compat.jaxprs import opened
from jaxcrimes._jax_compat.observing import bind, real_value
from jaxcrimes.diagnosis._syntax import called_name, quote
from jaxcrimes.diagnosis.silent._calls import Call
from jaxcrimes.diagnosis.silent._flow import statement_path, uses
from jaxcrimes.diagnosis.silent._jaxprs import BACKWARD, contents
from jaxcrimes.diagnosis.silent._replay import CannotReplay, Place, Plan, Replay, Value, as_inputs
from jaxcrimes.diagnosis.silent._stacks import Stack, live_stack
from jaxcrimes.records import Finding, Origin

# Once there is one NaN every later step has it too, and each search is slow.
_MOST_SEARCHES = 2
_SEARCH_SECONDS = 20


class NanSearch:
    def __init__(self) -> None:
        self._searches: collections.Counter[Stack] = collections.Counter()

    def cares_about(self, jaxpr: Any) -> bool:
        return BACKWARD in contents(jaxpr)

    def examine(self, call: Call, deadline: float) -> list[Finding]:
        """A jitted function that takes a gradient has returned."""
        if not any(map(_has_nan, jax.tree.leaves(call.result))) or not self._may_search():
            return []
        return _search(call.jaxpr, call.inputs)

    def examine_pullback(self, repeat: Callable[[], Any], gradients: Any) -> list[Finding]:
        """An eager backward pass has returned. Tracing it again runs none of the forward code."""
        spoiled = [leaf for leaf in jax.tree.leaves(gradients) if _has_nan(real_value(leaf))]
        if not spoiled or not self._may_search():
            return []
        values, lane = np.asarray(real_value(spoiled[0])), None
        if values.ndim > spoiled[0].ndim:
            lane = int(np.argwhere(np.isnan(values))[0][0])
        traced = jax.make_jaxpr(repeat)()
        return _search(traced, [], [real_value(constant, lane) for constant in traced.consts])

    def _may_search(self) -> bool:
        place = live_stack()[:1]
        self._searches[place] += 1
        return self._searches[place] <= _MOST_SEARCHES


def _has_nan(value: Any) -> bool:
    is_float = hasattr(value, "dtype") and jax.dtypes.issubdtype(value.dtype, np.inexact)
    return bool(is_float and np.isnan(np.asarray(value)).any())


def _search(jaxpr: Any, inputs: list[Any], constants: list[Any] | None = None) -> list[Finding]:
    """Each value's note is the stack of the operation in which its NaN was born."""
    everything = (True,) * len(opened(jaxpr).outvars)
    replay = Replay(Plan(lambda equation: ()), _birthplace, time.monotonic() + _SEARCH_SECONDS)
    with contextlib.suppress(CannotReplay):
        values = as_inputs(jaxpr, inputs)
        outputs = replay.run(jaxpr, values, everything, Place(live_stack()), constants)
        return [_finding(out.note) for out in outputs if out.note and _has_nan(out.array)][:1]
    return []


def _birthplace(equation: Any, place: Place, inputs: list[Value], outputs: Any) -> Stack | None:
    if not any(map(_has_nan, outputs)):
        return None
    if inherited := next((v.note for v in inputs if v.note and _has_nan(v.array)), None):
        return inherited
    is_product = equation.primitive.name in ("mul", "div", "dot_general")
    if place.backward and is_product and _zero_meets_infinity(equation, inputs, outputs[0]):
        return place.stack
    return None


def _zero_meets_infinity(equation: Any, inputs: list[Value], output: Any) -> bool:
    """As against a NaN that the forward pass had too, which no zero was meant to silence."""
    left, right = (np.asarray(value.array) for value in inputs)
    if equation.primitive.name != "dot_general":
        return bool((np.isnan(output) & ((left == 0) | (right == 0))).any())
    # Every NaN is multiplied by zero if it makes no difference what stands in its place.
    with_stand_in = [
        bind(
            equation,
            [np.where(np.isfinite(side), side, side.dtype.type(fill)) for side in (left, right)],
        )[0]
        for fill in (0, 100)
    ]
    return bool(np.array_equal(*with_stand_in))


def _finding(stack: Stack) -> Finding:
    span = stack[0]
    path = statement_path(span)
    what = quote(path[0]) if path else "this"
    guards = (
        Origin(site.file, node.lineno, "`where` hides it from the value, but not from the gradient")
        for site in stack[:2]
        for use in uses(site, hops=3)
        for node in use
        if called_name(node) in ("where", "select")
    )
    return Finding.at(
        span,
        "nan-gradient",
        f"The derivative of {what} is infinite or NaN for some input. On the way back it is "
        "multiplied by zero, which gives NaN, and that NaN reaches the gradient.",
        "Give it a safe input at those places, as in `safe = jnp.where(ok, x, 1.0)`, and mask the "
        "output as well.",
        origins=tuple(guard for guard in dict.fromkeys(guards) if guard.line != span.line)[:1],
    )
