# Running sums and minima, read at the last lap.

import jax.numpy as jnp
from jax import Array, lax


def time_lost(laps: Array, completed: Array) -> Array:
    return jnp.cumsum(laps)[completed - 1] / completed - lax.cummin(laps)[completed - 1]
