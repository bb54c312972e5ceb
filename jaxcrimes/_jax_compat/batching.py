"""Batching rules that see the size of the mapped axis, and calling a function inside one."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from typing import Any, Protocol

import jax
from jax.extend.core import Primitive
from jax.interpreters import batching

# For each value, the position of the mapped axis, or None if all lanes share the value.
Dims = Sequence[int | None]
# rule(axis, args, dims, **params) -> (outputs, their dims)
BatchingRule = Callable[..., Any]


class MappedAxis(Protocol):
    """What JAX tells a batching rule about its `vmap`."""

    name: Hashable
    size: int
    spmd_name: tuple[Hashable, ...] | None
    explicit_mesh_axis: tuple[Hashable, ...] | None


def set_batching_rule(primitive: Primitive, rule: BatchingRule) -> None:
    """The rule runs under every `vmap`, even when no operand is batched."""
    batching.fancy_primitive_batchers[primitive] = rule


def batching_rule(primitive: Primitive) -> BatchingRule:
    return batching.fancy_primitive_batchers[primitive]


def batch_axis_first(axis: MappedAxis, value: jax.Array, dim: int | None) -> jax.Array:
    """Move the mapped axis to the front, broadcasting a value that has none."""
    return batching.bdim_at_front(value, dim, axis.size, mesh_axis=axis.explicit_mesh_axis)


# Hands `receive` the innermost vmap's axis, and its operands as they are outside that vmap.
_unbatch_p = Primitive("unbatch")
_unbatch_p.multiple_results = True


def _unbatch(
    axis: MappedAxis, values: Sequence[jax.Array], dims: Dims, *, receive: Callable[..., None]
) -> tuple[list[jax.Array], Dims]:
    receive((axis, list(values), list(dims)))
    return [], []


set_batching_rule(_unbatch_p, _unbatch)


def call_batched(
    function: Callable[[MappedAxis, list[jax.Array]], Sequence[jax.Array]],
    axis: MappedAxis,
    args: Sequence[jax.Array],
    dims: Dims,
) -> tuple[list[jax.Array], Dims]:
    """From inside a batching rule, run `function(new_axis, one lane's values)` over all lanes.

    Unlike the results of `jax.vmap`, those that no lane affects stay unbatched.
    """
    seen: list[tuple[MappedAxis, list[jax.Array], Dims]] = []

    def one_lane(*lane: jax.Array) -> None:
        _unbatch_p.bind(receive=seen.append)
        _unbatch_p.bind(*function(seen[0][0], list(lane)), receive=seen.append)

    jax.vmap(
        one_lane,
        tuple(dims),
        axis_name=axis.name,
        axis_size=axis.size,
        spmd_axis_name=axis.spmd_name,
    )(*args)
    return seen[1][1:]
