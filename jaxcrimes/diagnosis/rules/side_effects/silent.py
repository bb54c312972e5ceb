"""Side effects in a trace, for which JAX raises nothing."""

from __future__ import annotations

import ast
import builtins
import datetime
import os
import time

import numpy as np

from jaxcrimes._jax_compat.observing import Mode
from jaxcrimes.diagnosis.observers.traced_code import TracedCall
from jaxcrimes.diagnosis.rule import Mistake, rule
from jaxcrimes.diagnosis.rules.side_effects.errors import PLACEHOLDER, RETURN_IT, fix_for_store
from jaxcrimes.evidence.code.ingredients import expression_at, ingredients
from jaxcrimes.evidence.code.scope import STATIC_FACTS, Scope, quote
from jaxcrimes.evidence.code.syntax import is_passed_to, statement_path
from jaxcrimes.evidence.code.uses import uses_of
from jaxcrimes.evidence.state.changes import FileWrite, StateChange
from jaxcrimes.evidence.state.outer_reads import StaleRead
from jaxcrimes.source import Origin, Span

_RUNS_ONCE = "Under `jax.jit` the line runs once, while JAX traces, and never on later calls."
_CALLBACKS = ("debug_callback", "io_callback", "pure_callback")
_CLOCKS = [
    getattr(time, name + unit)
    for name in ("time", "perf_counter", "monotonic", "process_time")
    for unit in ("", "_ns")
]
_UNSEEDED = (np.random.default_rng, np.random.RandomState)
_LOG_LEVELS = ("debug", "info", "warning", "error")


@rule("stored-tracer", on=StateChange)
def stored_tracer(change: StateChange) -> Mistake | None:
    if not change.stores_tracer:
        return None
    message = (
        f"This stores a tracer in {change.name}, which outlives the call. {PLACEHOLDER} "
        "Using it later raises `UnexpectedTracerError`."
    )
    return Mistake(change.span, message, fix_for_store(change.span))


@rule("host-generator", on=StateChange)
def host_generator(change: StateChange) -> Mistake | None:
    """Under a plain `grad` the Python runs on every call, and so draws anew."""
    is_frozen = change.is_generator and change.mode is not Mode.DIFFERENTIATED
    return _host_randomness(change.span) if is_frozen else None


@rule("changed-state", on=StateChange)
def changed_state(change: StateChange) -> Mistake | None:
    span = change.span
    if change.is_generator or change.stores_tracer or change.mode not in (None, Mode.STAGED):
        return None
    calls = map(Scope.at(span).api_name, statement_path(span))
    if is_passed_to(span, _CALLBACKS) or any(name in _CALLBACKS for name in calls):
        message = (
            f"This callback changes {change.name}, which outlives the call. So the function has an "
            "output that it does not return, and that `vmap`, `grad` and `scan` cannot collect."
        )
        return None if change.mode else Mistake(span, message, RETURN_IT)
    is_counter = bool(change.mode) and _adds_one(span)
    if is_counter and any(isinstance(use.node, ast.Assert) for use in uses_of((span,))):
        return None
    message = f"This changes {change.name}, which outlives the call. {_RUNS_ONCE}"
    # A counter is also the usual way to see how often a function is traced.
    return Mistake(span, message, RETURN_IT, may_be_meant=True, is_certain=not is_counter)


def _adds_one(span: Span) -> bool:
    match statement_path(span)[-1:]:
        case [ast.AugAssign(op=ast.Add(), value=ast.Constant(1))]:
            return True
    return False


@rule("file-write", on=FileWrite)
def file_write(write: FileWrite) -> Mistake:
    return Mistake(write.span, f"This writes to a file. {_RUNS_ONCE}", RETURN_IT)


@rule("stale-read", on=StaleRead)
def stale_read(read: StaleRead) -> Mistake:
    change = "from {} to {} ".format(*read.values) if read.values else ""
    note = "this call still uses the old value"
    return Mistake(
        read.span,
        f"{quote(read.node)} was read once, while JAX traced, and compiled in as a constant. "
        f"It has changed {change}since, and the compiled program has not.",
        "Pass it in as an argument.",
        tuple(Origin(at.file, at.line, note) for at in read.called_from[:1]),
        may_be_meant=True,
    )


@rule("clock-in-trace", on=TracedCall)
def clock_in_trace(call: TracedCall) -> Mistake | None:
    function = call.scope.value_of(call.node.func)
    owner = call.scope.value_of(getattr(call.node.func, "value", None))
    owners = (owner, getattr(function, "__self__", None))
    is_date = any(each is datetime.datetime or each is datetime.date for each in owners)
    is_today = is_date and call.scope.api_name(call.node) in ("now", "utcnow", "today")
    if not is_today and not any(function is clock for clock in _CLOCKS):
        return None
    return Mistake(
        call.span,
        f"{quote(call.node)} runs once, while JAX traces, so the time is compiled in.",
        "Read the clock outside the traced function, and pass the time in if it is needed.",
    )


@rule("host-entropy", on=TracedCall)
def host_entropy(call: TracedCall) -> Mistake | None:
    node, function = call.node, call.scope.value_of(call.node.func)
    is_unseeded = not node.args and not node.keywords and any(function is f for f in _UNSEEDED)
    if is_unseeded or function is os.urandom or call.scope.library_of(node) == "secrets":
        return _host_randomness(call.span)
    return None


def _host_randomness(span: Span) -> Mistake:
    return Mistake(
        span,
        "This draws random numbers in Python, once, while JAX traces. They become constants, so "
        "every later call, loop step and batch element gets the same ones.",
        "Use `jax.random`, with a key that is passed in and split for each use.",
    )


@rule("print-in-trace", on=TracedCall)
def print_in_trace(call: TracedCall) -> Mistake | None:
    """Printing is also the usual way to see when a function is traced, and with which shapes."""
    node, scope = call.node, call.scope
    is_logging = scope.api_name(node) in _LOG_LEVELS and scope.library_of(node) == "logging"
    if not (scope.value_of(node.func) is builtins.print or is_logging):
        return None
    parts = [part.node for part in ingredients(expression_at(node, (call.span,)), steps=3)]
    shows_tracer = any(map(scope.tracers_in, parts))
    shows_types = any(
        getattr(part, "attr", "") in STATIC_FACTS or scope.api_name(part) == "typeof"
        for part in parts
    )
    if shows_types and not shows_tracer:
        return None
    shown = ", and it shows a tracer, not a value" if shows_tracer else ""
    return Mistake(
        call.span,
        f"{quote(node.func)} runs once, while JAX traces, and never on later calls{shown}.",
        'Use `jax.debug.print("x = {}", x)`, which prints on every call.',
        may_be_meant=True,
        is_certain=shows_tracer,
    )
