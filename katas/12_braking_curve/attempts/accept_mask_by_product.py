# Both sides are finite, so multiplying is safe.

import jax.numpy as jnp
from jax import Array

BRAKING = 0.8


def allowed_speed(distances: Array) -> Array:
    safe = jnp.where(distances > 0, distances, 1.0)
    curve = jnp.sqrt(2 * BRAKING * safe)
    return curve * (distances > 0)


def tracking_cost(speeds: Array, distances: Array) -> Array:
    return jnp.mean((speeds - allowed_speed(distances)) ** 2)
