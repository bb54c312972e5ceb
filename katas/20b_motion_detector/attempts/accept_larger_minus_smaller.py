# Stays in uint8, and never subtracts the larger number.

import jax.numpy as jnp
from jax import Array

MOTION_LEVELS = 25


def detect_motion(background: Array, frame: Array) -> tuple[Array, Array]:
    change = jnp.maximum(frame, background) - jnp.minimum(frame, background)
    is_moving = change > MOTION_LEVELS
    drift = jnp.where(frame > background, 1, -1) * (change > 0) * ~is_moving
    return (background + drift).astype(jnp.uint8), is_moving
