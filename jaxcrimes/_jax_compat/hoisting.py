"""Keeping chosen equations inside a scan that is being differentiated.

Up to 0.12.1, JAX moves loop-invariant work out of such a scan. An equation with an effect then runs
once even if the loop never does, and some equations whose results are unused are dropped.
"""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import jax
from jax import lax
from jax.extend import source_info_util
from jax.extend.core import JaxprEqn, Primitive
from jax.interpreters import partial_eval

from jaxcrimes._jax_compat import jaxprs
from jaxcrimes._jax_compat.capabilities import capability, private, require
from jaxcrimes._jax_compat.control_flow import jit_p, scan_p
from jaxcrimes._jax_compat.jaxprs import AnyJaxpr

Active = Callable[[], bool]
MustStay = Callable[[JaxprEqn], bool]
# Where each replacement goes: a module's namespace or a table of rules, and the key.
_Patches = list[tuple[dict[Any, Any], Any, Callable[..., Any]]]

# JAX hoists with the split that also parts primals from tangents, so this is in its cache key.
_hoisting = jax.make_user_context(False)
_probing = jax.make_user_context(False)


class _ProbeEffect(jax.debug.DebugEffect):
    pass


_probe_p = Primitive("hoisting_probe")
_probe_p.multiple_results = True
_probe_p.def_effectful_abstract_eval(lambda: ([], {_ProbeEffect()}))


def _has_probe(eqn: JaxprEqn) -> bool:
    return any(isinstance(effect, _ProbeEffect) for effect in eqn.effects)


def _probe_leaves_its_loop(transform: Callable[..., Any]) -> bool:
    """Differentiate a scan around an effect, and see whether that is moved out or dropped."""

    def step(carry: jax.Array, _: None) -> tuple[jax.Array, jax.Array]:
        _probe_p.bind()
        return carry, lax.neg(carry)

    def is_outside(jaxpr: AnyJaxpr) -> bool:
        return any(
            eqn.primitive is _probe_p or any(map(is_outside, jaxprs.jaxprs_in(eqn.params)))
            for eqn in jaxpr.eqns
            if eqn.primitive is not scan_p
        )

    loop = transform(lambda x: lax.scan(step, x, length=2)[1])
    # The probe may run in the middle of a user's trace, with any settings.
    with jax.core.eval_context(), jax.disable_jit(False), jax.check_tracer_leaks(False):
        scalar = jax.core.ShapedArray((), "float32")
        traced, _ = jaxprs.trace(lambda x: jax.linearize(loop, x)[0], [scalar])
    return is_outside(traced) or not any(map(_has_probe, traced.eqns))


def _any_probe_leaves() -> bool:
    return any(map(_probe_leaves_its_loop, (lambda loop: loop, jax.checkpoint)))


@functools.cache
def jax_hoists() -> bool:
    return _any_probe_leaves()


@capability(
    "assertions-in-differentiated-scans",
    without="If JAX hoists work out of loops, as it did up to 0.12.1, an assertion in a custom "
    "derivative rule inside a scan is refused.",
)
def _pinning() -> Callable[[Active, MustStay], _Patches]:
    if not jax_hoists():
        return lambda active, must_stay: []
    with _patched(_patches(lambda: _probing.value, _has_probe)), _probing(True):
        require(not _any_probe_leaves(), "hoists from a scan where it used to")
    return _patches


def can_keep_in_loops() -> bool:
    return not jax_hoists() or _pinning.available


def keep_in_loops(active: Active, must_stay: MustStay) -> None:
    """While `active()`, hoist no equation that `must_stay`, if `can_keep_in_loops`."""
    if (patches := _pinning.get()) is not None:
        for table, key, replacement in patches(active, must_stay):
            table[key] = replacement


@contextlib.contextmanager
def _patched(patches: _Patches) -> Iterator[None]:
    with contextlib.ExitStack() as undo:
        for table, key, replacement in patches:
            undo.callback(table.__setitem__, key, table[key])
            table[key] = replacement
        yield


def _is_pinned(primitive: Primitive, params: dict[str, Any]) -> bool:
    return primitive is jit_p and params["name"] == "pinned_in_loop"


def _pin(eqn: JaxprEqn) -> JaxprEqn:
    """Put an equation in a jit of its own, which hoisting will know by name and leave whole."""

    @jax.jit
    def pinned_in_loop(*args: jax.Array) -> Any:
        result = eqn.primitive.bind(*args, **eqn.primitive.get_bind_params(eqn.params))
        return list(result) if eqn.primitive.multiple_results else result

    with eqn.ctx.manager:
        traced, _ = jaxprs.trace(pinned_in_loop, [operand.aval for operand in eqn.invars])
    return eqn.replace(primitive=jit_p, params=traced.eqns[-1].params)


def _patches(active: Active, must_stay: MustStay) -> _Patches:
    """Replacements for the functions that hoist. Work around a pinned equation is still hoisted."""
    loops, splitting = private("lax.control_flow.loops"), private("interpreters.partial_eval")
    hoist = loops._scan_known_hoisting
    split_jaxpr, assemble = splitting.partial_eval_jaxpr_nounits, splitting.tracers_to_jaxpr
    split_jit = partial_eval.custom_partial_eval_rules[jit_p]
    split_scan_under_remat = partial_eval.partial_eval_jaxpr_custom_rules[scan_p]

    def pin_equation(eqn: JaxprEqn) -> JaxprEqn:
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

    def stage(trace: Any, tracers: Sequence[Any], params: dict[str, Any]) -> list[Any]:
        """Leave a jit for later even if its operands are known now."""
        tracers = [trace.instantiate_const(tracer) for tracer in tracers]
        types, its_effects = jit_p.abstract_eval(*(tracer.aval for tracer in tracers), **params)
        unknowns = map(partial_eval.PartialVal.unknown, types)
        results = [partial_eval.JaxprTracer(trace, unknown, None) for unknown in unknowns]
        recipe = splitting.new_eqn_recipe(
            trace, tracers, results, jit_p, params, its_effects, source_info_util.current()
        )
        for result in results:
            result.recipe = recipe
        trace.effect_handles.append(splitting.EffectHandle(tracers, recipe))
        return results

    def new_hoist(body: AnyJaxpr, *args: Any) -> Any:
        if not affected(body):
            return hoist(body, *args)
        body = pin_all(body)
        with _hoisting(True):
            return hoist(body, *args)

    def new_split_scan_under_remat(saveable: Any, unknown: Any, staged: Any, eqn: JaxprEqn) -> Any:
        with _hoisting(_hoisting.value or affected(eqn.params["jaxpr"])):
            return split_scan_under_remat(saveable, unknown, staged, eqn)

    def new_split_jaxpr(jaxpr: AnyJaxpr, *args: Any, **kwargs: Any) -> Any:
        pinning = _hoisting.value and affected(jaxpr)
        return split_jaxpr(pin_all(jaxpr) if pinning else jaxpr, *args, **kwargs)

    def new_split_jit(trace: Any, *tracers: Any, **params: Any) -> Any:
        if _hoisting.value and _is_pinned(jit_p, params):
            return stage(trace, tracers, params)
        return split_jit(trace, *tracers, **params)

    def new_assemble(inputs: Any, outputs: Any, effect_handles: list[Any], *args: Any) -> Any:
        result = assemble(inputs, outputs, effect_handles, *args)
        if _hoisting.value:
            effect_handles.clear()  # `jax.checking_leaks` would take these for leaked tracers.
        return result

    return [
        (vars(loops), "_scan_known_hoisting", new_hoist),
        (vars(splitting), "tracers_to_jaxpr", new_assemble),
        (vars(splitting), "partial_eval_jaxpr_nounits", new_split_jaxpr),
        (partial_eval.custom_partial_eval_rules, jit_p, new_split_jit),
        (partial_eval.partial_eval_jaxpr_custom_rules, scan_p, new_split_scan_under_remat),
    ]
