"""Keeping chosen equations inside a scan that is being differentiated.

JAX moves loop-invariant work out of such a scan. An equation with an effect then runs once even if
the loop never does, and some equations whose results are unused are dropped on the way.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import jax
from jax._src import source_info_util
from jax._src.interpreters import partial_eval
from jax._src.lax.control_flow import loops

from jaxcrimes._jax_compat import jaxprs
from jaxcrimes._jax_compat.control_flow import jit_p, scan_p
from jaxcrimes._jax_compat.jaxprs import AnyJaxpr

# JAX hoists with the split that also parts primals from tangents, so this is in its cache key.
_hoisting = jax.make_user_context(False)


def _is_pinned(primitive: Any, params: dict[str, Any]) -> bool:
    return primitive is jit_p and params["name"] == "pinned_in_loop"


def _pin(eqn: Any) -> Any:
    """Put an equation in a jit of its own, which hoisting will know by name and leave whole."""

    @jax.jit
    def pinned_in_loop(*args: Any) -> Any:
        result = eqn.primitive.bind(*args, **eqn.primitive.get_bind_params(eqn.params))
        return list(result) if eqn.primitive.multiple_results else result

    with eqn.ctx.manager:
        traced, _ = jaxprs.trace(pinned_in_loop, [operand.aval for operand in eqn.invars])
    return eqn.replace(primitive=jit_p, params=traced.eqns[-1].params)


def _stage(trace: Any, tracers: Sequence[Any], params: dict[str, Any]) -> list[Any]:
    """Leave a jit for later even if its operands are known now."""
    tracers = [trace.instantiate_const(tracer) for tracer in tracers]
    types, its_effects = jit_p.abstract_eval(*(tracer.aval for tracer in tracers), **params)
    unknowns = map(partial_eval.PartialVal.unknown, types)
    results = [partial_eval.JaxprTracer(trace, unknown, None) for unknown in unknowns]
    recipe = partial_eval.new_eqn_recipe(
        trace, tracers, results, jit_p, params, its_effects, source_info_util.current()
    )
    for result in results:
        result.recipe = recipe
    trace.effect_handles.append(partial_eval.EffectHandle(tracers, recipe))
    return results


def keep_in_loops(active: Callable[[], bool], must_stay: Callable[[Any], bool]) -> None:
    """While `active()`, hoist no equation that `must_stay`. Work around it is hoisted as before."""
    if (hoist := getattr(loops, "_scan_known_hoisting", None)) is None:
        return
    split_jaxpr = partial_eval.partial_eval_jaxpr_nounits
    assemble = partial_eval.tracers_to_jaxpr
    split_jit = partial_eval.custom_partial_eval_rules[jit_p]
    split_scan_under_remat = partial_eval.partial_eval_jaxpr_custom_rules[scan_p]

    def pin_equation(eqn: Any) -> Any:
        if _is_pinned(eqn.primitive, eqn.params) or not must_stay(eqn):
            return eqn
        if eqn.primitive in (jit_p, scan_p):
            return eqn.replace(params=jaxprs.map_jaxprs(eqn.params, pin_all))
        return _pin(eqn)

    @jaxprs.cached_on_jaxpr
    def pin_all(jaxpr: AnyJaxpr) -> AnyJaxpr:
        return jaxprs.map_equations(jaxpr, pin_equation)

    def affected(jaxpr: AnyJaxpr) -> bool:
        return active() and any(map(must_stay, jaxpr.eqns))

    def new_hoist(body: AnyJaxpr, *args: Any) -> Any:
        if not affected(body):
            return hoist(body, *args)
        body = pin_all(body)
        with _hoisting(True):
            return hoist(body, *args)

    def new_split_scan_under_remat(saveable: Any, unknown: Any, staged: Any, eqn: Any) -> Any:
        with _hoisting(_hoisting.value or affected(eqn.params["jaxpr"])):
            return split_scan_under_remat(saveable, unknown, staged, eqn)

    def new_split_jaxpr(jaxpr: AnyJaxpr, *args: Any, **kwargs: Any) -> Any:
        pinning = _hoisting.value and affected(jaxpr)
        return split_jaxpr(pin_all(jaxpr) if pinning else jaxpr, *args, **kwargs)

    def new_split_jit(trace: Any, *tracers: Any, **params: Any) -> Any:
        if _hoisting.value and _is_pinned(jit_p, params):
            return _stage(trace, tracers, params)
        return split_jit(trace, *tracers, **params)

    def new_assemble(inputs: Any, outputs: Any, effect_handles: Any, *args: Any) -> Any:
        result = assemble(inputs, outputs, effect_handles, *args)
        if _hoisting.value:
            effect_handles.clear()  # `jax.checking_leaks` would take these for leaked tracers.
        return result

    partial_eval.tracers_to_jaxpr = new_assemble  # type: ignore[assignment]
    loops._scan_known_hoisting = new_hoist  # type: ignore[assignment]
    partial_eval.partial_eval_jaxpr_nounits = new_split_jaxpr
    partial_eval.custom_partial_eval_rules[jit_p] = new_split_jit
    partial_eval.partial_eval_jaxpr_custom_rules[scan_p] = new_split_scan_under_remat
