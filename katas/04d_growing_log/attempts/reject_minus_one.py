# Index -1 is the last entry, and is not dropped.
# Fails: values

import jax.numpy as jnp

from jaxcrimes.assertion import runtime_assert

THRESHOLD = 5.0


def grow(log, needed):
    return jnp.pad(log[0], (0, needed - len(log[0]))), log[1]


def record_spikes(log, readings):
    buffer, count = log
    m = readings > THRESHOLD
    needed = count + m.sum()
    runtime_assert(needed <= len(buffer), "full", fix_fn=grow, fix_args=needed)
    idx = jnp.where(m, count + m.cumsum() - 1, -1)
    return buffer.at[idx].set(readings, mode="drop"), needed
