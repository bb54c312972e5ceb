# The assertion fails, and nothing can be done about it.
# Fails: fixes

import jax.numpy as jnp
from jax import Array

from jaxcrimes.assertion import runtime_assert

THRESHOLD = 5.0


def grow(log: tuple[Array, Array], needed: Array) -> tuple[Array, Array]:
    buffer, count = log
    return jnp.pad(buffer, (0, 2 * int(needed) - len(buffer))), count


def record_spikes(log: tuple[Array, Array], readings: Array) -> tuple[Array, Array]:
    buffer, count = log
    is_spike = readings > THRESHOLD
    needed = count + is_spike.sum()
    runtime_assert(needed <= len(buffer), "the log is full")
    places = jnp.where(is_spike, count + jnp.cumsum(is_spike) - 1, len(buffer))
    return buffer.at[places].set(readings, mode="drop"), needed
