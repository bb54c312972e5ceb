# Splitting one key twice gives the same keys twice.
# Fails: keys

import jax
import jax.numpy as jnp
from jax import Array

POSITION_NOISE = 0.2
HEADING_NOISE = 0.05


def jitter_pose(key: Array, pose: Array) -> Array:
    position_key, heading_key = jax.random.split(key)[0], jax.random.split(key)[0]
    position = pose[:2] + POSITION_NOISE * jax.random.normal(position_key, (2,))
    heading = pose[2:] + HEADING_NOISE * jax.random.normal(heading_key, (1,))
    return jnp.concatenate([position, heading])
