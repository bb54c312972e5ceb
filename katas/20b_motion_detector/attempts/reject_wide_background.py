# The background does not come back as uint8.
# Fails: shape

import jax.numpy as jnp
from jax import Array

MOTION_LEVELS = 25


def detect_motion(background: Array, frame: Array) -> tuple[Array, Array]:
    change = frame.astype(jnp.int16) - background
    is_moving = jnp.abs(change) > MOTION_LEVELS
    drift = jnp.sign(change) * ~is_moving
    return background + drift, is_moving
