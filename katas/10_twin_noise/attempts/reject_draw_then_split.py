# The key is spent before it is split.
# Fails: keys

import jax
import jax.numpy as jnp

POSITION_NOISE = 0.2
HEADING_NOISE = 0.05


def jitter_pose(key, pose):
    position = pose[:2] + POSITION_NOISE * jax.random.normal(key, (2,))
    key, sub = jax.random.split(key)
    heading = pose[2:] + HEADING_NOISE * jax.random.normal(sub, (1,))
    return jnp.concatenate([position, heading])
