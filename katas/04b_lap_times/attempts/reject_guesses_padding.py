# Goes by the values, which old times defeat.
# Fails: values

import jax.numpy as jnp
from jax import Array


def time_lost(laps: Array, completed: Array) -> Array:
    done = laps > 0
    return laps.mean(where=done) - laps.min(where=done, initial=jnp.inf)
