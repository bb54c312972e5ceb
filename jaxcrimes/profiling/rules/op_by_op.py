"""Crime 30: Python sends the device one small piece of work after another."""

from __future__ import annotations

import ast
import collections
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from jaxcrimes.profiling._loops import LEAST_PASSES, MOST, Loop, costly_loops
from jaxcrimes.profiling._measurement import Call, Measurement, Stack
from jaxcrimes.profiling.rule import Suspect, origin, rule
from jaxcrimes.source import Span, enclosing_nodes, enclosing_scopes

_LEAST_CALLS = 200
# A jitted function with less arithmetic takes longer to call than to run.
_LIGHT_WORK = 5_000
# To split a key and slice a batch around a jitted step is usual, and takes about this many.
_FEW_FOR_EACH_STEP = 12
_INDEXING = ("dynamic_slice", "slice", "gather", "scatter")
_WHOLE_ARRAYS = (
    "Write the loop as one expression over whole arrays, or as `jax.vmap` of its body. Where each "
    "pass needs the one before, use `jax.lax.scan`."
)
_JIT_A_PASS = (
    "Move the array work of one pass into a function with `jax.jit` on it, any `jax.grad` "
    "included. If the loop only goes over an array's items, make it one expression or a `jax.vmap`."
)
_NO_LOOP = (
    "If Python goes over an array here, as its own `sum` and `max` do, use `jax.numpy`'s function. "
    "If a library calls this code again and again, put its array work under `jax.jit`."
)


class _Definition(NamedTuple):
    span: Span
    name: str


@rule("single-operations")
def single_operations(measurement: Measurement) -> Iterator[Suspect]:
    small = {call for call in measurement.calls if call.function.is_operation or _is_light(call)}
    costs: dict[Stack, float] = collections.defaultdict(float, measurement.eager_tracing)
    for (part, stack), seconds in measurement.samples.items():
        costs[stack] += seconds if part == "dispatching" else 0
    for call in small:
        costs[call.stack] += call.dispatch_seconds + _avoidable_run_seconds(call)
    counts = [(call.stack, call.count) for call in small]
    for loop in costly_loops({at: cost for at, cost in costs.items() if at and cost}, counts):
        inside = [call for call in measurement.calls if call.count > 1 and loop.has(call.stack)]
        calls = [call for call in inside if call in small]
        count, seconds = sum(call.count for call in calls), sum(loop.costs.values())
        jitted = [call for call in inside if not call.function.is_operation]
        step = max(jitted, key=lambda call: call.count, default=None)
        if count < _LEAST_CALLS:
            continue
        if step is None or count > _FEW_FOR_EACH_STEP * step.count:
            yield _not_jitted(loop, calls, measurement)
        elif loop.span and (_is_light(step) or 2 * seconds > _seconds_in(loop, measurement)):
            # Python may need each result to go on, as it does to step an environment.
            waits = sum(wait.count for wait in measurement.waits if loop.has(wait.stack))
            yield replace(_around_a_step(loop, count, step), is_certain=2 * waits < step.count)


def _is_light(call: Call) -> bool:
    builds = call.function.builds
    sizes = (b.graph.work.total() + (b.result_bytes - b.reused_bytes) // 4 for b in builds)
    return max(sizes, default=_LIGHT_WORK) < _LIGHT_WORK


def _avoidable_run_seconds(call: Call) -> float:
    """A large matrix product is no faster under `jit`, but passes over an array are merged."""
    is_avoidable = call.count >= LEAST_PASSES and (call.function.can_fuse or _is_light(call))
    return call.run_seconds if is_avoidable else 0


def _seconds_in(loop: Loop, measurement: Measurement) -> float:
    times = (each for each in measurement.times() if each[0] != "compiling")
    return sum(seconds for _, stack, seconds in times if loop.has(stack))


def _around_a_step(loop: Loop, count: int, step: Call) -> Suspect:
    name = step.function.name
    if _is_light(step):
        cause = f"`{name}` is jitted, but does less work than it takes to call it."
        fix = (
            f"Make one call of the loop: `jax.vmap({name})` over all the items at once, or "
            "`jax.lax.scan` where each pass needs the one before."
        )
    else:
        cause = f"They are around the jitted `{name}`, and take longer than it does."
        fix = f"Move these operations into `{name}`, and pass it the whole arrays and the index."
    return _suspect(loop, count, 1, f" {cause}", fix)


def _not_jitted(loop: Loop, calls: list[Call], measurement: Measurement) -> Suspect:
    count = sum(call.count for call in calls)
    indexing = sum(call.count for call in calls if call.function.name.startswith(_INDEXING))
    takes_items = loop.span is not None and 10 * indexing >= count
    depth, function = _function_to_jit(loop, measurement)
    if function is None:
        fix = _WHOLE_ARRAYS if takes_items else _JIT_A_PASS if loop.span else _NO_LOOP
        return _suspect(loop, count, depth, "", fix)
    fix = f"Put `jax.jit` on `{function.name}`."
    if any(isinstance(node, ast.ClassDef) for node in enclosing_nodes(function.span)[1:2]):
        fix = f"Move the array work of `{function.name}` to a function of arrays, and jit that."
    fix += " If the loop goes over examples, replace it with `jax.vmap` too." * takes_items
    return _suspect(loop, count, depth, f" `{function.name}` is not jitted.", fix, function)


def _suspect(
    loop: Loop, count: int, depth: int, cause: str, fix: str, function: _Definition | None = None
) -> Suspect:
    """It is at the costliest place that is `depth` calls down, where 1 is the loop's own body."""
    places = collections.defaultdict[Span, float](float)
    for stack, cost in loop.costs.items():
        places[stack[-min(depth, len(stack))]] += cost
    origins = [origin(function.span, f"`{function.name}` is defined here")] if function else []
    origins += [origin(loop.span, "the loop")] if loop.span else []
    return Suspect(
        max(places, key=places.__getitem__),
        f"This {'loop' if loop.span else 'code'} sends {count:,} small pieces of work to the "
        f"device, one at a time.{cause}",
        fix,
        sum(loop.costs.values()),
        origins=tuple(origins),
    )


def _function_to_jit(loop: Loop, measurement: Measurement) -> tuple[int, _Definition | None]:
    """The outermost that is hot, has most of the cost and needs no number; and its depth."""
    whole, deepest = sum(loop.costs.values()), max(map(len, loop.costs))
    waiting = {_function_at(span) for wait in measurement.waits for span in wait.stack}
    for depth in range(2, deepest + 1):
        shares = collections.defaultdict[_Definition | None, float](float)
        for stack, cost in loop.costs.items():
            function = _function_at(stack[-depth]) if len(stack) >= depth else None
            if function and _is_hot_call(stack[1 - depth], function, loop):
                shares[function] += cost
        function = max(shares, key=shares.__getitem__, default=None)
        if function and shares[function] >= MOST * whole and function not in waiting:
            return depth, function
    return 1 if loop.span else deepest, None


def _function_at(span: Span) -> _Definition | None:
    scope = enclosing_scopes(span)[:1]
    if scope and isinstance(scope[0], ast.FunctionDef):
        return _Definition(Span(span.file, scope[0].lineno, scope[0].lineno), scope[0].name)
    return None


def _is_hot_call(caller: Span, function: _Definition, loop: Loop) -> bool:
    callee = getattr(next(iter(enclosing_nodes(caller)), None), "func", None)
    if loop.span:
        # In `jax.grad(loss)(x)` it is the whole call that wants a `jit`.
        return not isinstance(callee, ast.Call)
    # With no loop of the user's, only a function that a library calls back can be called often.
    return getattr(callee, "id", getattr(callee, "attr", None)) != function.name
