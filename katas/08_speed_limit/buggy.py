import jax.numpy as jnp
from jax import Array

MAX_SPEED = 4.0


def limit_speeds(velocities: Array) -> Array:
    """Scale each drone's velocity down to the speed limit."""
    speeds = jnp.linalg.norm(velocities, axis=1)
    excess = jnp.maximum(speeds, MAX_SPEED)
    scale = MAX_SPEED / excess
    return velocities * scale
