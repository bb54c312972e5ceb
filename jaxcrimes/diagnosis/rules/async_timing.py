"""Crime 25: a clock is stopped before the result is ready."""

from __future__ import annotations

from jaxcrimes.diagnosis.observers.results import uncalled_wait
from jaxcrimes.diagnosis.observers.timing.observer import TimedCalls
from jaxcrimes.diagnosis.rule import Mistake, rule
from jaxcrimes.evidence.code.scope import quote
from jaxcrimes.evidence.code.syntax import statement_path
from jaxcrimes.source import Origin, Span

# JAX lets only so many calls queue up, so a long run is timed well enough without a wait.
_LONG_RUN = 200


def wait_not_called(call: Span, stop: Span) -> Mistake | None:
    """For a call that is known not to have been waited for."""
    if (wait := uncalled_wait(call)) is None or (wait.file == stop.file and wait.line > stop.line):
        return None
    return Mistake(
        wait,
        "`block_until_ready` is named here but not called, so nothing waits, and the clock stops "
        "while the work may still be running.",
        "Add the brackets: `.block_until_ready()`.",
        (Origin(stop.file, stop.line, "the clock stops here"),),
        fix_kind="respelling",
    )


@rule("clock-stopped-early", on=TimedCalls)
def clock_stopped_early(timed: TimedCalls) -> Mistake | None:
    watch = timed.stopwatch
    is_whole_run = timed.carried > (_LONG_RUN if watch.is_per_step else 0)
    if timed.is_awaited or is_whole_run:
        return None
    call = timed.calls[-1]
    if mistake := wait_not_called(call, watch.stop):
        return mistake
    code = quote(statement_path(call)[0])
    origins = [Origin(call.file, call.line, "this returns before its result is ready")]
    if watch.start:
        origins.append(Origin(watch.start.file, watch.start.line, "the clock starts here"))
    return Mistake(
        watch.stop,
        f"The clock stops with nothing having waited for {code}. JAX returns before it has "
        "computed the result, so this can time little more than handing the work over.",
        f"Wait for the result before the clock stops, as in `jax.block_until_ready({code[1:-1]})`.",
        tuple(origin for origin in origins if origin.line != watch.stop.line),
        may_be_meant=True,
    )
