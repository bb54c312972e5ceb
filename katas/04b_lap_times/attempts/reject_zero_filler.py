# Zeros win every minimum.
# Fails: values

import jax.numpy as jnp
from jax import Array


def time_lost(laps: Array, completed: Array) -> Array:
    done = jnp.arange(len(laps)) < completed
    kept = jnp.where(done, laps, 0)
    return kept.sum() / completed - kept.min()
