# The shapes fit, and the norms are of columns.
# Fails: values

import jax.numpy as jnp
from jax import Array

MAX_SPEED = 4.0


def limit_speeds(velocities: Array) -> Array:
    speeds = jnp.linalg.norm(velocities, axis=0)
    excess = jnp.maximum(speeds, MAX_SPEED)
    scale = MAX_SPEED / excess
    return velocities * scale
