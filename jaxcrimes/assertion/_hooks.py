"""Hooks that stop `vmap` and `grad` from moving, repeating or wrongly running an assertion.

The hooks change global tables, so they go in on first use, and each defers to the stock rule
outside a wrapper and for code without assertions.
"""

from __future__ import annotations

import threading
from collections.abc import Mapping, Sequence
from contextvars import ContextVar
from typing import Any

import jax
from jax.extend.core import JaxprEqn, Primitive

from jaxcrimes._jax_compat import control_flow, hoisting, jaxprs, manual_axes, splitting
from jaxcrimes._jax_compat.batching import (
    BatchingRule,
    Dims,
    MappedAxis,
    batching_rule,
    call_batched,
    set_batching_rule,
)
from jaxcrimes._jax_compat.jaxprs import AnyJaxpr
from jaxcrimes._jax_compat.pass_through import current_trace, is_staging
from jaxcrimes.assertion._collector import RULES, Collector, Scope
from jaxcrimes.assertion._contents import (
    contents_of,
    contents_of_call,
    contents_of_equation,
    without_assertions,
)
from jaxcrimes.assertion._policy import collecting
from jaxcrimes.assertion._primitives import assert_p, bind_check, emit
from jaxcrimes.assertion._records import Level

_lock = threading.Lock()
_installed = False
# The vmap whose cond or while is being bound again, rewritten.
_rebinding: ContextVar[MappedAxis | None] = ContextVar("rebinding", default=None)


def install_hooks() -> None:
    global _installed
    with _lock:
        if _installed:
            return
        for primitive in (control_flow.cond_p, control_flow.while_p):
            set_batching_rule(primitive, _masking_idle_lanes(primitive, batching_rule(primitive)))
        set_batching_rule(control_flow.scan_p, _noting_loops(batching_rule(control_flow.scan_p)))
        hoisting.keep_in_loops(collecting, _has_statements)
        if not hoisting.can_keep_in_loops():
            control_flow.intercept(control_flow.scan_p, _may_be_hoisted, _with_assertions_after)
        splitting.strip_repeated_while(_loop_asserts, without_assertions)
        splitting.save_while_under_remat(_loop_asserts, without_assertions)
        _installed = True


def _has_statements(eqn: JaxprEqn) -> bool:
    return contents_of_equation(eqn).statements


def _may_be_hoisted(params: Mapping[str, Any]) -> bool:
    """Whether a scan that is being bound holds something that a later `grad` could move out."""
    if not collecting() or isinstance(current_trace(), Collector):
        return False
    contents = contents_of(params["jaxpr"])
    if contents.checks and manual_axes.manual_axes() and is_staging():
        return False  # Which devices may wait for each other depends on the loops around this one.
    return bool(contents)


def _with_assertions_after(
    primitive: Primitive, args: Sequence[jax.Array], params: dict[str, Any]
) -> list[jax.Array]:
    """Bind control flow with its assertions turned into results, and emit those afterwards."""
    checks = contents_of_call(primitive, (), params).checks
    status = {(): bind_check(manual_axes.tracked_axes())} if checks else {}
    outputs, records = RULES[primitive](Scope(), status, args, params)
    for record in records:
        emit(record)
    return outputs


def _loop_asserts(params: Mapping[str, Any]) -> bool:
    return collecting() and any(contents_of(body).statements for body in jaxprs.jaxprs_in(params))


def _masking_idle_lanes(primitive: Primitive, stock: BatchingRule) -> BatchingRule:
    """A batched cond or while runs every lane and discards results, but not side effects."""

    def rule(axis: MappedAxis, args: Sequence[jax.Array], dims: Dims, **params: Any) -> Any:
        same_branch = primitive is control_flow.cond_p and dims[0] is None
        if not collecting() or same_branch or _rebinding.get() is axis:
            return stock(axis, args, dims, **params)
        if not contents_of_call(primitive, (), params):
            return stock(axis, args, dims, **params)

        def one_lane(new_axis: MappedAxis, args: list[jax.Array]) -> list[jax.Array]:
            token = _rebinding.set(new_axis)
            try:
                return _with_assertions_after(primitive, args, params)
            finally:
                _rebinding.reset(token)

        return call_batched(one_lane, axis, args, dims)

    return rule


def _noting_loops(stock: BatchingRule) -> BatchingRule:
    """Batching turns vmap(scan) into scan(vmap), which would change which failure is first."""

    def rule(axis: MappedAxis, args: Sequence[jax.Array], dims: Dims, **params: Any) -> Any:
        if collecting() and contents_of(params["jaxpr"]).sites:
            params["jaxpr"] = _with_open_loops(params["jaxpr"], 1)
        return stock(axis, args, dims, **params)

    return rule


@jaxprs.cached_on_jaxpr
def _with_open_loops(jaxpr: AnyJaxpr, depth: int) -> AnyJaxpr:
    """Give each assertion a level for every loop between it and the vmap."""

    def change(eqn: JaxprEqn) -> JaxprEqn:
        if eqn.primitive is assert_p:
            levels = eqn.params["levels"]
            missing = (Level.OPEN_LOOP,) * (depth - levels.count(Level.OPEN_LOOP))
            return eqn.replace(params={**eqn.params, "levels": (*missing, *levels)})
        inner_depth = depth + (eqn.primitive in (control_flow.scan_p, control_flow.while_p))

        def visit(inner: AnyJaxpr) -> AnyJaxpr:
            return _with_open_loops(inner, inner_depth) if contents_of(inner).sites else inner

        return eqn.replace(params=jaxprs.map_jaxprs(eqn.params, visit))

    return jaxprs.map_equations(jaxpr, change)
