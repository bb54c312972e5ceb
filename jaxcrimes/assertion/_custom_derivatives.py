"""The rule for `custom_jvp` and `custom_vjp` calls, which keeps their derivatives."""

from __future__ import annotations

import functools
from collections.abc import Callable, Hashable
from typing import Any

import jax
from jax import lax

from jaxcrimes._jax_compat import hoisting, jaxprs
from jaxcrimes._jax_compat.custom_rules import CustomCall
from jaxcrimes.assertion._collector import RULES, Collector, Program, rewrite, types_of
from jaxcrimes.assertion._contents import DEBUG_EFFECTS, contents_of, without_debug_calls
from jaxcrimes.assertion._policy import InterpreterPolicy, active_policy, report_lost

_NEEDS_VALUES = (
    jax.errors.ConcretizationTypeError,
    jax.errors.NonConcreteBooleanIndexError,
    jax.errors.TracerArrayConversionError,
    jax.errors.TracerIntegerConversionError,
)
_MOVE_THE_DERIVATIVE = (
    "Take the derivative inside the wrapper, and inside any vmap of a cond or a while: "
    "with_runtime_assertions(jax.vmap(jax.grad(f)))."
)
_NOT_IN_A_SCAN = " On this JAX, take it inside any scan too; `jaxcrimes doctor` says why."


def _run_late(
    policy: InterpreterPolicy,
    collector_for: Callable[[], Collector],
    checked: frozenset[Hashable],
    rule: Callable[..., Any],
    *args: jax.Array,
) -> Any:
    """Run a rule for a derivative taken outside, where its records have no way out."""
    with active_policy(policy):
        collector = collector_for()
        result = collector.run(rule, *args)
        report_lost(
            (record.site for record in collector.records if record.site.statement not in checked),
            "in a custom derivative rule that runs after assertions were collected",
            _MOVE_THE_DERIVATIVE + ("" if hoisting.can_keep_in_loops() else _NOT_IN_A_SCAN),
        )
    return result


def _custom_call(collector: Collector, call: CustomCall) -> Any:
    if collector.is_eager:
        return collector.run(call.call_primal, *call.args)
    run_late = functools.partial(
        _run_late, active_policy.value, functools.partial(Collector, collector.scope)
    )
    try:
        primal, _ = jaxprs.trace(call.call_primal, [jax.typeof(arg) for arg in call.args])
    except _NEEDS_VALUES:
        # Legal under an un-jitted grad, which gives the rules real values.
        run_rule = functools.partial(run_late, frozenset())
        return call.bind(functools.partial(run_rule, call.call_primal), run_rule)

    contents = contents_of(primal)
    run_rule = functools.partial(run_late, frozenset(site.statement for site in contents.sites))
    if not contents.statements:
        return call.bind(functools.partial(jaxprs.evaluate, primal), run_rule)

    # The rules fix what the call returns, so the records come from a run beside it.
    status = collector.status_for(contents)
    program = rewrite(primal, collector.scope, types_of(status))
    frozen = [_stop_gradient(arg) for arg in call.args]
    if _has_debug_calls(program):
        # The call keeps its prints, since under grad a rule will run in its place and print too.
        quiet = Program(without_debug_calls(program.jaxpr), program.tree)
        collector.records += quiet(frozen, status)[1]
        return call.bind(lambda *args: program(args, status)[0], run_rule)
    outputs, records = program(frozen, status)
    collector.records += records
    outputs = [_stop_gradient(output) for output in outputs]
    return call.bind(lambda *args: outputs, run_rule)


def _has_debug_calls(program: Program) -> bool:
    return any(isinstance(effect, DEBUG_EFFECTS) for effect in program.jaxpr.effects)


def _stop_gradient(value: jax.Array) -> jax.Array:
    return value if isinstance(value, jax.Ref) else lax.stop_gradient(value)


RULES[CustomCall] = _custom_call
