# A real lap cannot change the minimum.

import jax.numpy as jnp
from jax import Array


def time_lost(laps: Array, completed: Array) -> Array:
    done = jnp.arange(len(laps)) < completed
    return jnp.where(done, laps, 0).sum() / completed - jnp.where(done, laps, laps[0]).min()
