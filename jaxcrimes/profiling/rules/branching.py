"""Crime 2: under `vmap`, a `cond` runs its costly branch for every row."""

from __future__ import annotations

from collections.abc import Iterator

from jaxcrimes.profiling._measurement import Measurement
from jaxcrimes.profiling.rule import Suspect, rule

# For a lighter branch, going row by row would cost more than it saves.
_LEAST_WORK = 10_000
_LEAST_WASTED_SHARE = 2 / 3


@rule("batched-cond")
def batched_cond(measurement: Measurement) -> Iterator[Suspect]:
    for span, graphs in measurement.batched_conds.items():
        branches = [graph.work.total() for graph in graphs]
        wasted = 1 - min(branches) / max(sum(branches), 1)
        if max(branches) < _LEAST_WORK or wasted < _LEAST_WASTED_SHARE:
            continue
        # A branch's operations bear its own lines, and not that of the `cond`.
        places = {span, *(stack[-1] for graph in graphs for stack in graph.work if stack)}
        yield Suspect(
            span,
            "Under `vmap` each row has a condition of its own, so every branch runs for every row "
            "and all but one result is thrown away.",
            "If few rows need the costly branch, replace that `jax.vmap(f)(rows)` with "
            "`jax.lax.map(f, rows)`, which runs only the branch that each row takes.",
            measurement.seconds_running(places) * wasted,
            is_certain=False,
        )
