"""Which process of a distributed job this is."""

from __future__ import annotations

from typing import Any

from jaxcrimes._jax_compat.capabilities import capability, private, require


@capability("process-number", "Under `jax.distributed`, findings do not name their process.")
def JOB_STATE() -> Any:
    state = private("distributed", "global_state")
    require(isinstance(state.process_id + state.num_processes, int), "numbers its processes")
    return state


def process_number() -> int | None:
    """None in a job of one. `jax.process_index` would start the backend, and wait for the rest."""
    state = JOB_STATE.get()
    return state.process_id if state and state.num_processes > 1 else None
