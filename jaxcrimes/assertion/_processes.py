"""Reading arrays that lie on several processes, as under `jax.distributed`."""

from __future__ import annotations

from typing import Any

import jax
import numpy as np
from jax.sharding import NamedSharding, PartitionSpec


def gathered(leaf: Any) -> Any:
    """The same value, whole on each process that holds a part. They must all call this."""
    if not _is_on_several(leaf) or leaf.is_fully_replicated:
        return leaf
    return jax.jit(_same, out_shardings=NamedSharding(leaf.sharding.mesh, PartitionSpec()))(leaf)


def worst_of_all_processes(outcome: int, shared: object) -> int:
    """The largest `outcome` of any process, if an array in `shared` shows that all are here."""
    if jax.process_count() == 1 or not any(map(_is_on_all, jax.tree.leaves(shared))):
        return outcome
    from jax.experimental import multihost_utils

    return int(multihost_utils.process_allgather(np.int32(outcome)).max())


def _same(array: jax.Array) -> jax.Array:
    return array


def _is_on_several(leaf: object) -> bool:
    is_concrete = isinstance(leaf, jax.Array) and not isinstance(leaf, jax.core.Tracer)
    return is_concrete and not leaf.is_fully_addressable  # type: ignore[attr-defined]


def _is_on_all(leaf: Any) -> bool:
    devices = leaf.sharding.device_set if _is_on_several(leaf) else ()
    return len({device.process_index for device in devices}) == jax.process_count()
