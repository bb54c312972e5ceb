import jax
import jax.numpy as jnp
from jax import Array

MOTION_LEVELS = 25


def detect_motion(background: Array, frame: Array) -> tuple[Array, Array]:
    """Return the new background, and which pixels are moving."""
    change = frame.astype(jnp.int16) - background
    is_moving = jnp.abs(change) > MOTION_LEVELS
    drift = jnp.sign(change) * ~is_moving
    return (background + drift).astype(jnp.uint8), is_moving


if __name__ == "__main__":
    example = jnp.uint8([[100, 100], [100, 100]]), jnp.uint8([[103, 97], [100, 180]])
    print("eagerly:", detect_motion(*example))
    print("under jit:", jax.jit(detect_motion)(*example))
