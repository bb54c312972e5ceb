"""Adds a measurement up by part, by line and by function."""

from __future__ import annotations

import collections
from collections.abc import Iterator

from jaxcrimes.profile_records import PART_NAMES, FunctionCost, GraphLine, LineCost, Part, Profile
from jaxcrimes.profiling._loops import unrolled_loops
from jaxcrimes.profiling._measurement import Build, Call, Function, Measurement, Stack
from jaxcrimes.records import Diagnosis
from jaxcrimes.source import source_line

Line = tuple[str, int]


def summarise(measurement: Measurement, diagnosis: Diagnosis) -> Profile:
    parts = dict.fromkeys(PART_NAMES, 0.0)
    for part, _, seconds in measurement.times():
        parts[part] += seconds
    functions = [
        _function_cost(function, calls)
        for function, calls in measurement.calls_by_function().items()
        if not function.is_operation
    ]
    return Profile(
        diagnosis,
        measurement.seconds,
        parts,
        measurement.peak_bytes,
        measurement.platform,
        tuple(sorted(_line_costs(measurement), key=lambda line: (-line.seconds, -line.bytes))),
        tuple(sorted(functions, key=lambda each: -each.compile_seconds - each.run_seconds)),
        sum(call.compilations for call in measurement.calls),
        tuple(measurement.timeline),
        measurement.without,
    )


def _line_of(stack: Stack) -> Line:
    return (stack[0].file, stack[0].line) if stack else ("", 0)


def _line_costs(measurement: Measurement) -> Iterator[LineCost]:
    times: dict[Line, dict[Part, float]] = collections.defaultdict(dict)
    sizes, calls, waits = (collections.Counter[Line]() for _ in range(3))
    for part, stack, seconds in measurement.times():
        if seconds:
            parts = times[_line_of(stack)]
            parts[part] = parts.get(part, 0) + seconds
    for stack, size in measurement.growth.items():
        sizes[_line_of(stack)] += size
    for function, own_calls in measurement.calls_by_function().items():
        for call in own_calls:
            calls[_line_of(call.stack)] += call.count
        for each in (line for build in function.builds for line in _graph_lines(build)):
            if each.bytes:
                sizes[each.file, each.line] = max(sizes[each.file, each.line], each.bytes)
        for build in function.builds:
            for saved in build.graph.saved:
                at = _line_of(saved.stack or build.caller)
                sizes[at] = max(sizes[at], min(saved.bytes, measurement.peak_bytes))
    for wait in measurement.waits:
        waits[_line_of(wait.stack)] += wait.count
    for at in sorted({*times, *sizes, *calls, *waits} - {("", 0)}):
        seconds = sum(times[at].values())
        yield LineCost(*at, source_line(*at), seconds, times[at], sizes[at], calls[at], waits[at])


def _function_cost(function: Function, calls: list[Call]) -> FunctionCost:
    build = max(function.builds, key=lambda each: each.seconds, default=None)
    place = (function.defined_at,) if function.defined_at else calls[0].stack
    return FunctionCost(
        function.name,
        *_line_of(place),
        sum(call.count for call in calls),
        sum(call.compilations for call in calls),
        _why_compiled_again(function, calls),
        sum(call.compile_seconds for call in calls),
        sum(call.run_seconds for call in calls),
        max((each.temporary_bytes for each in function.builds), default=None),
        tuple(sorted(_graph_lines(build), key=lambda line: -line.operations)) if build else (),
    )


def _why_compiled_again(function: Function, calls: list[Call]) -> str:
    changes = function.history.changes if function.history else []
    if changes:
        return changes[0].sentence
    if any(call.new_functions for call in calls):
        return f"{'its body' if function.is_bare_loop else 'it'} is a new function each time"
    return ""


def _graph_lines(build: Build) -> Iterator[GraphLine]:
    """An array that is larger than all that XLA allocates is never made, so it is left out."""
    operations = collections.Counter[Line]()
    for stack, count in build.graph.operations.items():
        operations[_line_of(stack or build.caller)] += count
    most = max(build.temporary_bytes, build.result_bytes)
    arrays = [array for array in build.graph.arrays if array.bytes <= most] + build.graph.constants
    largest = {
        _line_of(array.stack or build.caller): (
            array.bytes,
            array.shape,
            array in build.graph.constants,
        )
        for array in sorted(arrays, key=lambda array: array.bytes)
    }
    passes = {_line_of((span,)): loop.passes for span, loop in unrolled_loops(build)}
    for at in dict.fromkeys([*operations, *passes]):
        if at[1]:
            size, shape, is_captured = largest.get(at, (0, (), False))
            yield GraphLine(*at, operations[at], size, shape, is_captured, passes.get(at, 0))
