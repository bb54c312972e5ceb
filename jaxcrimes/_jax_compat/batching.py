"""Batching rules that see the size of the mapped axis, and calling a function inside one."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from jax._src import core
from jax._src.interpreters import batching

# rule(axis, args, dims, **params) -> (outputs, their batch dimensions)
BatchingRule = Callable[..., Any]


def set_batching_rule(primitive: core.Primitive, rule: BatchingRule) -> None:
    """The rule runs under every `vmap`, even when no operand is batched."""
    batching.fancy_primitive_batchers[primitive] = rule


def batching_rule(primitive: core.Primitive) -> BatchingRule:
    return batching.fancy_primitive_batchers[primitive]


def batch_axis_first(axis: Any, value: Any, dim: int | None) -> Any:
    """Move the mapped axis to the front, broadcasting a value that has none."""
    return batching.bdim_at_front(value, dim, axis.size, mesh_axis=axis.explicit_mesh_axis)


def call_batched(
    function: Callable[[list[Any]], Sequence[Any]],
    axis: Any,
    args: Sequence[Any],
    dims: Sequence[int | None],
) -> tuple[list[Any], list[int | None]]:
    """From inside a batching rule, run a function of one lane's values over all lanes."""
    with core.take_current_trace() as parent:
        trace = batching.BatchTrace(parent, core.TraceTag(), axis)
    lanes = [
        value if dim is None else batching.BatchTracer(trace, value, dim)
        for value, dim in zip(args, dims, strict=True)
    ]
    with core.set_current_trace(trace), core.add_explicit_mesh_axis_names(axis.explicit_mesh_axis):
        pairs = [trace.to_batch_info(output) for output in function(lanes)]
    return [value for value, _ in pairs], [dim for _, dim in pairs]
