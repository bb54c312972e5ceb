"""The rule for `shard_map`: each shard keeps its own records."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import jax
from jax.sharding import AbstractMesh, Mesh, NamedSharding, PartitionSpec

from jaxcrimes._jax_compat.manual_axes import ShardMapCall
from jaxcrimes.assertion._collector import RULES, Collector
from jaxcrimes.assertion._policy import active_layout
from jaxcrimes.assertion._records import Level, Record, Status, all_passed


def _shard_map(collector: Collector, call: ShardMapCall) -> Any:
    # One replicated scalar, since a body cannot close over sharded arrays.
    status: Status = {(): all_passed(collector.status(), ())} if collector.status() else {}

    def run_body(body: Callable[..., Any], *args: jax.Array) -> tuple[Any, list[Record]]:
        inner = Collector(collector.scope, status)
        return inner.run(body, *args), inner.records

    outputs, records = call.bind(run_body)
    if records and active_layout.value is not None:
        records = _place(records, call.mesh, active_layout.value)
    collector.records += [record.inside(Level.SHARD) for record in records]
    return outputs


def _place(records: list[Record], mesh: Mesh | AbstractMesh, spec: PartitionSpec) -> list[Record]:
    """Lay the shard axis out as the spec's first entry says."""
    entry = spec[0] if len(spec) else None
    names = entry if isinstance(entry, tuple) else () if entry is None else (entry,)
    if unknown := [name for name in names if name not in mesh.axis_names]:
        raise ValueError(
            f"context_sharding names the axis {unknown[0]!r}, but the mesh of this shard_map has "
            f"{mesh.axis_names}. Use one of those, or leave context_sharding out."
        )
    place = jax.sharding.reshard if mesh.explicit_axes else jax.lax.with_sharding_constraint
    return place(records, NamedSharding(mesh, PartitionSpec(entry)))


RULES[ShardMapCall] = _shard_map
