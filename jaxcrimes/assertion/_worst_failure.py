"""Choosing the failure whose `fix_args` a fix gets, so that one retry mends a whole loop.

The worst failure is the one whose `fix_args` are furthest from those of a step that passed, or
from zero if none did. That is the largest need of a buffer, and also the smallest safe step size.
All of the values come from one failure, so they fit together.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from jaxcrimes._jax_compat.manual_axes import vary_everywhere
from jaxcrimes.assertion._records import Record, lane_levels, select_lanes


class _Candidate(NamedTuple):
    values: list[jax.Array]
    # After the lanes, one entry for each value: the sum of its elements. A key's is zero.
    sizes: jax.Array

    @classmethod
    def of(cls, record: Record) -> _Candidate:
        lanes, site = len(lane_levels(record.levels)), record.site
        values = [record.values[index] for index in site.worst]
        sizes = [
            jnp.real(value).astype(float).sum(tuple(range(lanes, value.ndim))) * (kind is None)
            for value, kind in zip(values, site.key_kinds[site.worst[0] :], strict=True)
        ]
        return cls(values, vary_everywhere(jnp.stack(sizes, axis=-1)))


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Extremes:
    """What a loop carries to find its worst failure. Which end is worse is known only after it."""

    lowest: _Candidate
    highest: _Candidate
    # The sizes at the last step that passed.
    passing: jax.Array

    @classmethod
    def before_loop(cls, record: Record) -> Extremes:
        zeros = _Candidate.of(record)
        return cls(zeros, zeros, zeros.sizes)

    def after(self, record: Record, passed: jax.Array, none_failed: jax.Array) -> Extremes:
        new = _Candidate.of(record)
        is_lower = (new.sizes < self.lowest.sizes).any(axis=-1)
        is_higher = (new.sizes > self.highest.sizes).any(axis=-1)
        # A branch that was not taken leaves zeros, which say nothing.
        is_reference = passed & (new.sizes != 0).any(axis=-1)
        return Extremes(
            select_lanes(none_failed | (~passed & is_lower), new, self.lowest),
            select_lanes(none_failed | (~passed & is_higher), new, self.highest),
            select_lanes(is_reference, new.sizes, self.passing),
        )

    def worst(self) -> list[jax.Array]:
        low, high = (abs(end.sizes - self.passing) for end in (self.lowest, self.highest))
        return select_lanes((low >= high).all(axis=-1), self.lowest.values, self.highest.values)


def worst_lane(values: Sequence[np.ndarray], passed: np.ndarray) -> tuple[int, ...] | None:
    """The index of the worst lane that failed, or None if the values do not tell them apart."""
    totals = np.zeros(passed.shape)
    for value in values:
        totals += value.real.astype(float).sum(tuple(range(passed.ndim, value.ndim)))
    failing, passing = totals[~passed], totals[passed & (totals != 0)]
    if not failing.size or not failing.min() < failing.max():
        return None
    distances = abs(failing - (passing[-1] if passing.size else 0))
    return tuple(map(int, np.argwhere(~passed)[distances.argmax()]))
