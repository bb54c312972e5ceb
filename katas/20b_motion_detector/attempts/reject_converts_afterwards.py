# The difference has wrapped round already.
# Fails: values

import jax.numpy as jnp
from jax import Array

MOTION_LEVELS = 25


def detect_motion(background: Array, frame: Array) -> tuple[Array, Array]:
    change = (frame - background).astype(jnp.int16)
    is_moving = jnp.abs(change) > MOTION_LEVELS
    drift = jnp.sign(change) * ~is_moving
    return (background + drift).astype(jnp.uint8), is_moving
