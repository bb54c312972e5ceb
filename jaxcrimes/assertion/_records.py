"""The traced half of an assertion, and whether a run of them has passed.

A *lane* is one element of the enclosing `vmap`s on one shard. Every array of a record starts with
the same lane axes, outermost first.
"""

from __future__ import annotations

import dataclasses
import enum
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jaxcrimes._jax_compat.jaxprs import zeros_of_type
from jaxcrimes.assertion._site import Site

_Tree = TypeVar("_Tree")
Shape = tuple[int, ...]

# Whether everything so far has passed: one array for each batch shape met.
Status = dict[Shape, jax.Array]


class Level(enum.Enum):
    """Something around an assertion that repeats it. The value is its name in a report."""

    BATCH = "batch index"
    SHARD = "shard"
    # A vmap whose lanes all agree, such as the one inside `jacfwd`. Its axis has size 1.
    UNIFORM = "uniform batch"
    LOOP = "iteration"
    # A loop inside a vmap that is still to be rewritten. It holds the loop's place in the order.
    OPEN_LOOP = "open loop"


def lane_levels(levels: Iterable[Level]) -> list[Level]:
    return [level for level in levels if level in (Level.BATCH, Level.SHARD, Level.UNIFORM)]


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Record:
    predicate: Any
    values: tuple[jax.Array, ...]
    # One for each `Level.LOOP`, outermost first. Meaningful only in lanes that failed.
    iterations: tuple[jax.Array, ...]
    site: Site = dataclasses.field(metadata={"static": True})
    levels: tuple[Level, ...] = dataclasses.field(metadata={"static": True})

    @classmethod
    def of_operands(
        cls, operands: Sequence[jax.Array], site: Site, levels: tuple[Level, ...]
    ) -> Record:
        """The inverse of `jax.tree.leaves`."""
        end = 1 + site.tree.num_leaves
        return cls(operands[0], tuple(operands[1:end]), tuple(operands[end:]), site, levels)

    @property
    def own_axes(self) -> tuple[int, ...]:
        """The axes of an array predicate."""
        return tuple(range(len(lane_levels(self.levels)), jnp.ndim(self.predicate)))

    def passed(self) -> jax.Array:
        """One boolean for each lane."""
        return _all(self.predicate, self.own_axes)

    def inside(self, level: Level) -> Record:
        return dataclasses.replace(self, levels=(level, *self.levels))

    def finished(self) -> Record:
        """Without the levels and axes that only kept a place."""
        axes = [i for i, level in enumerate(lane_levels(self.levels)) if level is Level.UNIFORM]
        record = jax.tree.map(lambda leaf: lax.squeeze(leaf, axes), self) if axes else self
        levels = (level for level in self.levels if level not in (Level.UNIFORM, Level.OPEN_LOOP))
        return dataclasses.replace(record, levels=tuple(levels))


def _all(flags: jax.Array, axes: Iterable[int]) -> jax.Array:
    axes = tuple(axes)
    return lax.reduce_and(flags, axes) if axes else flags


def never_run(types: Record) -> Record:
    """A passing record, from one whose leaves are types."""
    zeros = jax.tree.map(zeros_of_type, types)
    values = tuple(
        jnp.full_like(zero, _lowest(zero.dtype)) if index in types.site.largest else zero
        for index, zero in enumerate(zeros.values)
    )
    return dataclasses.replace(zeros, predicate=lax.bitwise_not(zeros.predicate), values=values)


def _lowest(dtype: np.dtype) -> float:
    if jnp.issubdtype(dtype, jnp.floating):
        return -np.inf
    return False if dtype == jnp.bool_ else jnp.iinfo(dtype).min


def select_lanes(mask: jax.Array, chosen: _Tree, others: _Tree) -> _Tree:
    """`where` over two pytrees, with the mask's axes leading."""

    def select(first: jax.Array, second: jax.Array) -> jax.Array:
        trailing = range(jnp.ndim(mask), jnp.ndim(first))
        return jnp.where(lax.expand_dims(mask, trailing), first, second)

    return jax.tree.map(select, chosen, others)


def status_after(status: Status, records: Iterable[Record]) -> Status:
    status = dict(status)
    for record in records:
        levels = lane_levels(record.levels)
        passed = _all(record.passed(), (i for i, kind in enumerate(levels) if kind is Level.SHARD))
        shape = jnp.shape(passed)
        status[shape] = jnp.logical_and(status[shape], passed) if shape in status else passed
    return status


def all_passed(status: Status, lanes: Shape) -> jax.Array:
    """The status as each of these lanes sees it: its own failures and those outside its `vmap`."""
    result = jnp.ones(lanes, bool)
    for shape, passed in status.items():
        shared = 0
        while shared < min(len(shape), len(lanes)) and shape[shared] in (1, lanes[shared]):
            shared += 1
        passed = _all(passed, range(shared, len(shape)))
        result = result & lax.expand_dims(passed, range(shared, len(lanes)))
    return result
