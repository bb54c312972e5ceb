import jax.numpy as jnp
from jax import Array


def time_lost(laps: Array, completed: Array) -> Array:
    """Return the mean lap time less the best, over the completed laps."""
    done = jnp.arange(len(laps)) < completed
    return laps.mean(where=done) - laps.min(where=done, initial=jnp.inf)
