# Fits by turning the answer on its side.
# Fails: shape

import jax.numpy as jnp
from jax import Array

MAX_SPEED = 4.0


def limit_speeds(velocities: Array) -> Array:
    speeds = jnp.linalg.norm(velocities, axis=1, keepdims=True)
    excess = jnp.maximum(speeds, MAX_SPEED)
    scale = MAX_SPEED / excess
    return velocities.T * scale.T
