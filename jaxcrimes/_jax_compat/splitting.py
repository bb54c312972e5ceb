"""Hooks into the places where differentiation splits a program into primals and tangents."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from types import SimpleNamespace
from typing import Any

import jax
from jax.extend.core import DropVar, JaxprEqn, Primitive
from jax.interpreters import partial_eval
from jax.interpreters.partial_eval import JaxprTracer

from jaxcrimes._jax_compat.control_flow import while_p
from jaxcrimes._jax_compat.jaxprs import AnyJaxpr, map_jaxprs
from jaxcrimes._jax_compat.pass_through import PassThroughTrace

# A test on a loop's parameters, and an edit of its jaxprs.
Applies = Callable[[Mapping[str, Any]], bool]
Strip = Callable[[AnyJaxpr], AnyJaxpr]


def drop_on_tangents(primitive: Primitive, dropped: Callable[..., None]) -> None:
    """Drop a primitive without outputs where it reads tangents, and call `dropped(**params)`.

    Reverse mode could not transpose what computes its operands.
    """

    def split(trace: Any, *tracers: JaxprTracer, **params: Any) -> Any:
        if all(tracer.is_known() for tracer in tracers):
            return trace.default_process_primitive(primitive, tracers, params)
        dropped(**params)
        return []

    def split_under_remat(
        saveable: Callable[..., Any],
        unknown_in: Sequence[bool],
        staged_in: Sequence[bool],
        eqn: JaxprEqn,
    ) -> Any:
        if any(unknown_in):
            dropped(**eqn.params)
        return None if any(unknown_in) else eqn, None, [], [], []

    partial_eval.custom_partial_eval_rules[primitive] = split
    partial_eval.partial_eval_jaxpr_custom_rules[primitive] = split_under_remat


class _WhileWatcher(PassThroughTrace):
    def __init__(self) -> None:
        super().__init__()
        self.seen: list[Mapping[str, Any]] = []

    def on_primitive(
        self, primitive: Primitive, args: Sequence[jax.Array], params: dict[str, Any]
    ) -> Any:
        if primitive is while_p:
            self.seen.append(params)
        return self.forward(primitive, args, params)


def strip_repeated_while(applies: Applies, strip: Strip) -> None:
    """Linearizing a while runs its primal part, then stages the whole loop again for later.

    Give the second copy its jaxprs from `strip`, if `applies` to the first.
    """
    stock = partial_eval.custom_partial_eval_rules[while_p]

    def split(trace: Any, *tracers: JaxprTracer, **params: Any) -> Any:
        if not applies(params):
            return stock(trace, *tracers, **params)
        watcher = _WhileWatcher()

        def stage(
            primitive: Primitive, tracers: Sequence[JaxprTracer], params: Mapping[str, Any]
        ) -> Any:
            repeated = any(map(applies, watcher.seen))
            params = map_jaxprs(params, strip) if repeated else params
            return trace.default_process_primitive(primitive, tracers, params)

        stand_in = SimpleNamespace(default_process_primitive=stage)
        return watcher.run(stock, stand_in, *tracers, **params)

    partial_eval.custom_partial_eval_rules[while_p] = split


def save_while_under_remat(applies: Applies, strip: Strip) -> None:
    """Have a checkpoint save a while's results, as it does for anything else with an effect.

    What is left for the backward pass gets its jaxprs from `strip`.
    """
    stock = partial_eval.partial_eval_jaxpr_custom_rules[while_p]

    def split(
        saveable: Callable[..., Any],
        unknown_in: Sequence[bool],
        staged_in: Sequence[bool],
        eqn: JaxprEqn,
    ) -> Any:
        known, staged, unknown_out, staged_out, saved = stock(saveable, unknown_in, staged_in, eqn)
        if known is None or not applies(eqn.params):
            return known, staged, unknown_out, staged_out, saved
        outputs = [
            variable if unknown else DropVar(variable.aval)
            for variable, unknown in zip(eqn.outvars, unknown_out, strict=True)
        ]
        params = map_jaxprs(eqn.params, strip)
        left = params["cond_jaxpr"].effects | params["body_jaxpr"].effects
        kinds = {type(effect) for effect in left}
        effects = {effect for effect in eqn.effects if type(effect) in kinds}
        staged = eqn.replace(outvars=outputs, params=params, effects=effects)
        return known, staged, unknown_out, unknown_out, saved

    partial_eval.partial_eval_jaxpr_custom_rules[while_p] = split
