# Write it for one drone.

import jax
import jax.numpy as jnp
from jax import Array

MAX_SPEED = 4.0


def limit_speeds(velocities: Array) -> Array:
    return jax.vmap(lambda v: v * MAX_SPEED / jnp.maximum(jnp.linalg.norm(v), MAX_SPEED))(
        velocities
    )
