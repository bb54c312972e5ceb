# No NaN, and no gradient either.
# Fails: grad

import jax.numpy as jnp
from jax import Array, lax

BRAKING = 0.8


def allowed_speed(distances: Array) -> Array:
    safe = lax.stop_gradient(distances)
    curve = jnp.sqrt(2 * BRAKING * safe)
    return jnp.where(distances > 0, curve, 0.0)


def tracking_cost(speeds: Array, distances: Array) -> Array:
    return jnp.mean((speeds - allowed_speed(distances)) ** 2)
