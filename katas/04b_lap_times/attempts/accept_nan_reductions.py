# NaN marks what does not count.

import jax.numpy as jnp
from jax import Array


def time_lost(laps: Array, completed: Array) -> Array:
    done = jnp.arange(len(laps)) < completed
    kept = jnp.where(done, laps, jnp.nan)
    return jnp.nanmean(kept) - jnp.nanmin(kept)
