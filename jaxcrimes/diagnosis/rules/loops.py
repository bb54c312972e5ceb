"""Crime 3: a traced value decides how often a Python loop runs."""

from __future__ import annotations

import ast
import dataclasses

from jaxcrimes._jax_compat.messages import tracing
from jaxcrimes._jax_compat.tracer_history import takes_gradient
from jaxcrimes.diagnosis.demands import (
    COUNTERS,
    is_asked_by_jax,
    purpose_of,
)
from jaxcrimes.diagnosis.rule import Evidence, Mistake, rule
from jaxcrimes.diagnosis.wording import on_failing_line
from jaxcrimes.evidence.code.scope import quote
from jaxcrimes.evidence.errors.failure import Failure
from jaxcrimes.source import Function

_COUNTED = (
    "Let JAX do the counting. `jax.lax.fori_loop` accepts a traced bound; or go over the full "
    "length with `lax.scan` or array operations, and mask the steps that do not count."
)
_OPEN_ENDED = (
    "Put the loop in the graph with `jax.lax.while_loop`: one function tests the state, and "
    "another returns the next state."
)
_MASKED = (
    "Run the largest number of steps that can occur with `lax.scan`, and mask those that do not "
    "count. JAX's other loops would trace, but have no reverse-mode gradient."
)


@rule("traced-scan-length", on=Failure, evidence=Evidence.VALUES)
def traced_scan_length(failure: Failure) -> Mistake | None:
    if not (failure.demand and failure.called == "scan" and failure.says(tracing.SCAN_LENGTH)):
        return None
    message = f"`lax.scan` runs a fixed number of steps, but {failure.traced_name()} is traced."
    return _loop_mistake(failure, message, _COUNTED)


@rule("traced-range", on=Failure, evidence=Evidence.VALUES)
def traced_range(failure: Failure) -> Mistake | None:
    counter = purpose_of(failure)
    if counter is None or counter.scope.api_name(counter.node) not in COUNTERS:
        return None
    at = counter.node if counter.node in failure.nodes else None
    message = (
        f"{quote(counter.node)} must know how many times to loop while JAX traces, "
        f"but {failure.traced_name(at)} has no value yet."
    )
    if counter.node is not failure.node and failure.called:
        message += f" `{failure.called}` cannot give it one."
    return _loop_mistake(failure, message, _COUNTED, at)


@rule("traced-while", on=Failure, evidence=Evidence.VALUES)
def traced_while(failure: Failure) -> Mistake | None:
    statement = None if is_asked_by_jax(failure) else failure.deciding_statement
    if isinstance(statement, ast.While):
        message = (
            f"This `while` must know whether to go round again while JAX traces, "
            f"but {quote(statement.test)} has no value yet."
        )
    elif isinstance(statement, ast.If) and _ends_a_loop(statement, failure):
        message = (
            f"This `if` ends a loop early, so the number of steps depends on "
            f"{quote(statement.test)}, which has no value while JAX traces."
        )
    else:
        return None
    return _loop_mistake(failure, message, _OPEN_ENDED, statement.test)


def _loop_mistake(failure: Failure, message: str, fix: str, at: ast.AST | None = None) -> Mistake:
    if takes_gradient(failure.outer_frames):
        return on_failing_line(failure, message, _MASKED, at)
    return dataclasses.replace(on_failing_line(failure, message, fix, at), fix_kind="dynamic-loop")


def _ends_a_loop(statement: ast.If, failure: Failure) -> bool:
    if not any(isinstance(node, ast.For | ast.While) for node in failure.nodes):
        return False
    pending: list[ast.AST] = [*statement.body, *statement.orelse]
    while pending:
        node = pending.pop()
        if isinstance(node, ast.Break | ast.Return):
            return True
        if not isinstance(node, ast.For | ast.While | Function):
            pending += ast.iter_child_nodes(node)
    return False
