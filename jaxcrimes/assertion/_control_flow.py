"""The rules for jit, remat, cond, scan and while.

Each takes `(scope, status, args, params)` and returns `(outputs, records)`.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax

from jaxcrimes._jax_compat import control_flow, jaxprs
from jaxcrimes._jax_compat.jaxprs import AnyJaxpr, ValueType
from jaxcrimes.assertion._collector import (
    RULES,
    Program,
    Result,
    Scope,
    StatusTypes,
    rewrite,
    trace_program,
    types_of,
)
from jaxcrimes.assertion._contents import contents_of
from jaxcrimes.assertion._deferred_values import summarised, with_deferred_values
from jaxcrimes.assertion._first_failure import FirstFailure
from jaxcrimes.assertion._records import (
    Record,
    Status,
    never_run,
    select_lanes,
    status_after,
)
from jaxcrimes.assertion._reductions import with_cheap_reductions

Params = dict[str, Any]
Kept = list[FirstFailure]
# What a rewritten scan carries: the original carry, and a first failure for each assertion.
ScanState = tuple[list[jax.Array], Kept]
# For a while: its test's last result, the carry, and the failures of the test and of the body.
WhileState = tuple[jax.Array, list[jax.Array], Kept, Kept]
Rule = Callable[[Scope, Status, Sequence[jax.Array], Params], Result]


def _call(
    bind: Callable[..., Any],
    scope: Scope,
    status: Status,
    args: Sequence[jax.Array],
    params: Params,
) -> Result:
    program = rewrite(params["jaxpr"], scope, types_of(status))
    return program.tree.unflatten(bind(program.jaxpr, [*args, *jax.tree.leaves(status)], params))


def _cond(scope: Scope, status: Status, args: Sequence[jax.Array], params: Params) -> Result:
    index, *operands = args
    scope = scope.steered_by(jax.typeof(index))
    programs = [rewrite(branch, scope, types_of(status)) for branch in params["branches"]]

    def run(taken: int, *operands: jax.Array) -> Result:
        outputs, own = programs[taken](operands, status)
        records: list[Record] = []
        for position, program in enumerate(programs):
            records += own if position == taken else map(never_run, program.record_types)
        return outputs, records

    branches = [functools.partial(run, taken) for taken in range(len(programs))]
    return control_flow.switch(index, branches, operands, params)


def _optimised(body: AnyJaxpr) -> AnyJaxpr:
    return with_cheap_reductions(with_deferred_values(body))


def _start(body: AnyJaxpr, scope: Scope) -> Kept:
    return [FirstFailure.before_loop(types) for types in rewrite(body, scope, ()).record_types]


def _after_loop(kept: Kept) -> list[Record]:
    return [summarised(first.record(), first.progress) for first in kept]


def _step(
    body: AnyJaxpr,
    scope: Scope,
    args: Sequence[jax.Array],
    kept: Kept,
    status: Status,
    others: Kept,
) -> tuple[list[jax.Array], Kept]:
    """Run a loop's body or test once. `others` is what the loop's other half has kept."""
    so_far = (first.record() for first in kept + others)
    seen = status_after(status, so_far) if contents_of(body).checks else {}
    outputs, records = rewrite(body, scope, types_of(seen))(args, seen)
    return outputs, [first.after(new) for first, new in zip(kept, records, strict=True)]


def _scan(scope: Scope, status: Status, args: Sequence[jax.Array], params: Params) -> Result:
    body = _optimised(params["jaxpr"])
    constant_count, carry_count = control_flow.scan_sizes(params)
    constants, rest = args[:constant_count], args[constant_count:]

    def step(state: ScanState, xs: Sequence[jax.Array]) -> tuple[ScanState, list[jax.Array]]:
        carry, kept = state
        outputs, kept = _step(body, scope, [*constants, *carry, *xs], kept, status, [])
        return (outputs[:carry_count], kept), outputs[carry_count:]

    # `length=` must be a constant, and the length of `xs` need not be.
    options = {"reverse": params["reverse"], "unroll": params["unroll"]}
    if len(rest) == carry_count:
        options["length"] = params["length"]
    start = (list(rest[:carry_count]), _start(body, scope))
    (carry, kept), ys = lax.scan(step, start, list(rest[carry_count:]), **options)
    return [*carry, *ys], _after_loop(kept)


def _while(scope: Scope, status: Status, args: Sequence[jax.Array], params: Params) -> Result:
    test, body = params["cond_jaxpr"], _optimised(params["body_jaxpr"])
    test_end = params["cond_nconsts"]
    body_end = test_end + params["body_nconsts"]
    scope = scope.steered_by(test.out_avals[0])

    # A while's test can return nothing but a boolean, so it runs at the end of the body.
    def tested(carry: list[jax.Array], of_test: Kept, of_body: Kept) -> WhileState:
        (go,), of_test = _step(test, scope, [*args[:test_end], *carry], of_test, status, of_body)
        return go, carry, of_test, of_body

    def step(state: WhileState) -> WhileState:
        go, carry, of_test, of_body = state
        operands = [*args[test_end:body_end], *carry]
        carry, of_body = _step(body, scope, operands, of_body, status, of_test)
        advanced = tested(carry, of_test, of_body)
        # A loop that was batched before it was wrapped has one boolean for each lane.
        return select_lanes(go, advanced, state) if jnp.ndim(go) else advanced

    start = tested(list(args[body_end:]), _start(test, scope), _start(body, scope))
    _, carry, of_test, of_body = lax.while_loop(lambda state: jnp.any(state[0]), step, start)
    return carry, _after_loop(of_test + of_body)


def _traced_once(rule: Rule, body_name: str) -> Rule:
    """Cache a rule's whole output, so that an un-jitted caller does not compile on every call."""

    @jaxprs.cached_on_jaxpr
    def program(
        first: AnyJaxpr,
        more: tuple[AnyJaxpr, ...] | None,
        options: tuple[tuple[str, Hashable], ...],
        scope: Scope,
        arg_types: tuple[ValueType, ...],
        status_types: StatusTypes,
    ) -> Program:
        params = {body_name: first if more is None else (first, *more), **dict(options)}
        return trace_program(
            lambda args, status: rule(scope, status, args, params), arg_types, status_types
        )

    def cached(scope: Scope, status: Status, args: Sequence[jax.Array], params: Params) -> Result:
        body = params[body_name]
        first, more = (body[0], body[1:]) if isinstance(body, tuple) else (body, None)
        options = tuple(item for item in params.items() if item[0] != body_name)
        arg_types = tuple(map(jax.typeof, args))
        return program(first, more, options, scope, arg_types, types_of(status))(args, status)

    return cached


RULES[control_flow.jit_p] = functools.partial(_call, control_flow.bind_jit)
RULES[control_flow.remat_p] = functools.partial(_call, control_flow.bind_remat)
RULES[control_flow.cond_p] = _traced_once(_cond, "branches")
RULES[control_flow.scan_p] = _traced_once(_scan, "jaxpr")
RULES[control_flow.while_p] = _traced_once(_while, "body_jaxpr")
