# The same bits, as a typed key.

import jax
import jax.numpy as jnp
from jax import Array

POSITION_NOISE = 0.2
HEADING_NOISE = 0.05


def jitter_pose(key: Array, pose: Array) -> Array:
    position_key, heading_key = jax.random.split(jax.random.wrap_key_data(key))
    position = pose[:2] + POSITION_NOISE * jax.random.normal(position_key, (2,))
    heading = pose[2:] + HEADING_NOISE * jax.random.normal(heading_key, (1,))
    return jnp.concatenate([position, heading])
