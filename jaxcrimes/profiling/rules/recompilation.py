"""Crime 13: one place compiles the same function again and again."""

from __future__ import annotations

import collections
from collections.abc import Iterator

from jaxcrimes.profiling._measurement import Call, Measurement
from jaxcrimes.profiling.rule import Suspect, rule

_LEAST_COMPILATIONS = 4
# Each layer of a model has shapes of its own, and so compiles the same operations again.
_LEAST_FOR_AN_OPERATION = 25


@rule("compiled-again")
def compiled_again(measurement: Measurement) -> Iterator[Suspect]:
    by_line = collections.defaultdict(list)
    for call in measurement.calls:
        least = _LEAST_FOR_AN_OPERATION if call.function.is_operation else _LEAST_COMPILATIONS
        if call.stack and call.compilations >= least:
            by_line[call.stack[0].file, call.stack[0].line].append(call)
    for calls in by_line.values():
        call, lost = max(calls, key=_seconds_lost), sum(map(_seconds_lost, calls))
        if call.function.is_operation:
            yield Suspect(
                call.stack[0],
                f"This line compiled {sum(each.compilations for each in calls):,} times. Outside "
                "`jit` too, each operation is compiled for every new shape that it meets.",
                "Keep the arrays at their full length, and mask the part that is not in use. Or do "
                "this part in NumPy, which compiles nothing.",
                lost,
            )
        else:
            yield from _explained(call, lost, measurement)


def _seconds_lost(call: Call) -> float:
    return call.compile_seconds - call.first_compile_seconds


def _explained(call: Call, lost: float, measurement: Measurement) -> Iterator[Suspect]:
    """By the rules of `run --deep`, which know the causes, and which of them are meant."""
    from jaxcrimes.diagnosis import Judge
    from jaxcrimes.diagnosis.observers.compilations import CompilingLine

    function = call.function
    line = CompilingLine(
        call.stack[0],
        function.name,
        function.is_bare_loop,
        call.compilations,
        call.new_functions,
        reuses=max(call.count - call.compilations, 0) if function.history else None,
        reuses_at_last_compilation=call.reuses_at_last_compilation,
        seconds_lost=lost,
        is_profiled=True,
        outlines=function.outlines,
    )
    line.history = function.history or line.history
    judge = Judge(honour_ignores=True)
    if finding := judge.finding_for(line):
        yield Suspect(line.span, finding.message, finding.fix, lost, origins=finding.origins)
    for failed in judge.failed_rules():
        measurement.faults[failed.rule] = RuntimeError(failed.error)
