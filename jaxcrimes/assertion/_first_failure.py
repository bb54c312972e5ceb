"""What a loop carries for an assertion in its body."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass

import jax
import jax.numpy as jnp
import numpy as np

from jaxcrimes._jax_compat.manual_axes import vary_everywhere
from jaxcrimes.assertion._records import Level, Record, never_run, select_lanes
from jaxcrimes.assertion._reductions import all_in_loop
from jaxcrimes.assertion._worst_failure import Extremes

_MOST_ITERATIONS = np.iinfo(np.int32).max


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class FirstFailure:
    """Each array that a loop carries costs a kernel on every iteration, so this has few."""

    # For each lane: the number of passes so far, or `~n` once iteration `n` has failed.
    progress: jax.Array
    # Its predicate is None when `progress` says all there is to say.
    kept: Record
    # Only for an assertion with unmarked `fix_args`.
    extremes: Extremes | None

    @classmethod
    def before_loop(cls, types: Record) -> FirstFailure:
        record = never_run(types)
        progress = vary_everywhere(jnp.zeros_like(record.passed(), jnp.int32))
        extremes = Extremes.before_loop(record) if record.site.worst else None
        return cls(progress, _to_keep(record), extremes)

    def after(self, new: Record) -> FirstFailure:
        """Take the new iteration's values in each lane that has not failed yet."""
        passed = all_in_loop(new.predicate, new.own_axes) if new.own_axes else new.predicate
        undecided = self.progress >= 0
        one_more = jnp.minimum(self.progress, _MOST_ITERATIONS - 1) + 1
        stopped = jnp.minimum(self.progress, ~self.progress)  # Whichever is negative.
        progress = jnp.where(undecided & passed, one_more, stopped)
        kept = select_lanes(undecided, _to_keep(new), self.kept)
        values = list(kept.values)
        for index in new.site.largest:
            values[index] = jnp.maximum(self.kept.values[index], new.values[index])
        extremes = self.extremes and self.extremes.after(new, passed, undecided)
        return FirstFailure(progress, dataclasses.replace(kept, values=tuple(values)), extremes)

    def record(self) -> Record:
        passed = self.progress >= 0
        levels = list(self.kept.levels)
        if Level.OPEN_LOOP in levels:
            innermost = max(i for i, level in enumerate(levels) if level is Level.OPEN_LOOP)
            levels[innermost] = Level.LOOP
        else:
            levels.insert(0, Level.LOOP)
        worst = (
            dict(zip(self.kept.site.worst, self.extremes.worst(), strict=True))
            if self.extremes
            else {}
        )
        return dataclasses.replace(
            self.kept,
            values=tuple(worst.get(index, first) for index, first in enumerate(self.kept.values)),
            predicate=passed if self.kept.predicate is None else self.kept.predicate,
            iterations=(~self.progress, *self.kept.iterations),
            levels=tuple(levels),
        )


def _to_keep(record: Record) -> Record:
    return record if record.own_axes else dataclasses.replace(record, predicate=None)
