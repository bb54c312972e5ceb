# One draw of three numbers uses the key once.

import jax
import jax.numpy as jnp
from jax import Array

POSITION_NOISE = 0.2
HEADING_NOISE = 0.05


def jitter_pose(key: Array, pose: Array) -> Array:
    return pose + jnp.array([POSITION_NOISE, POSITION_NOISE, HEADING_NOISE]) * jax.random.normal(
        key, (3,)
    )
