"""Crime 29: a program is slow to compile, for an unrolled loop or a large constant."""

from __future__ import annotations

from collections.abc import Iterator

from jaxcrimes.profile_records import bytes_text
from jaxcrimes.profiling._loops import unrolled_loops
from jaxcrimes.profiling._measurement import Build, Function, Measurement
from jaxcrimes.profiling.rule import Suspect, origin, rule
from jaxcrimes.source import Span

# A graph with fewer operations compiles in a moment, unless XLA has constants to work through.
_SMALL_GRAPH, _LEAST_CONSTANT = 200, 1_000_000


def _slowest_builds(measurement: Measurement) -> Iterator[tuple[Function, Build, float]]:
    """Each function, its slowest compilation, and the time of those that are kept."""
    for function in measurement.calls_by_function():
        if function.builds and not function.is_operation:
            slowest = max(function.builds, key=lambda build: build.seconds)
            yield function, slowest, sum(build.seconds for build in function.builds)


@rule("unrolled-loop")
def unrolled_loop(measurement: Measurement) -> Iterator[Suspect]:
    for function, build, seconds in _slowest_builds(measurement):
        for span, loop in unrolled_loops(build):
            count, total = round(sum(loop.costs.values())), build.graph.operations.total()
            heaviest = max(loop.costs, key=loop.costs.__getitem__)[-1]
            yield Suspect(
                Span(span.file, span.line, span.line),
                f"Tracing `{function.name}` writes the code in this loop out {loop.passes:,} "
                f"times, which makes {count:,} of the {total:,} operations that XLA compiles.",
                "Use `jax.lax.scan`, which compiles the body once. If no pass needs the one "
                "before, use `jax.vmap`.",
                seconds * count / total,
                origins=(origin(heaviest, "the part of the body with the most operations"),),
            )


@rule("large-constant")
def large_constant(measurement: Measurement) -> Iterator[Suspect]:
    for function, build, seconds in _slowest_builds(measurement):
        constants, is_small = build.graph.constants, build.graph.operations.total() < _SMALL_GRAPH
        largest = max(constants, key=lambda array: array.bytes, default=None)
        if not build.holds_constants or largest is None or largest.bytes < _LEAST_CONSTANT:
            continue
        for span in (largest.stack or build.caller)[:1]:
            yield Suspect(
                span,
                f"`{function.name}` reads an array of {bytes_text(largest.bytes)}, of shape "
                f"{largest.shape}, that is not one of its arguments. So it becomes a constant of "
                "the program that XLA compiles.",
                f"Pass the array to `{function.name}` as an argument."
                if not function.is_bare_loop
                else "Jit the function around the loop, and pass it the array as an argument.",
                seconds if is_small else 0,
                sum(array.bytes for array in constants),
            )
