# Arithmetic on a key, which a typed key refuses.
# Fails: keys

import jax
import jax.numpy as jnp

POSITION_NOISE = 0.2
HEADING_NOISE = 0.05


def jitter_pose(key, pose):
    position = pose[:2] + POSITION_NOISE * jax.random.normal(key, (2,))
    heading = pose[2:] + HEADING_NOISE * jax.random.normal(key + 1, (1,))
    return jnp.concatenate([position, heading])
