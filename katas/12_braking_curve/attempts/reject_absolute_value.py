# Safe past the line, but not on it.
# Fails: grad

import jax.numpy as jnp
from jax import Array

BRAKING = 0.8


def allowed_speed(distances: Array) -> Array:
    safe = jnp.abs(distances)
    curve = jnp.sqrt(2 * BRAKING * safe)
    return jnp.where(distances > 0, curve, 0.0)


def tracking_cost(speeds: Array, distances: Array) -> Array:
    return jnp.mean((speeds - allowed_speed(distances)) ** 2)
