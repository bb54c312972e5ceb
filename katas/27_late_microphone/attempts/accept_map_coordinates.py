# The interpolation that is used for images.

import jax
import jax.numpy as jnp
from jax import Array
from jax.scipy.ndimage import map_coordinates

DELAY_RATE = 2.0


def delayed(sound: Array, delay: Array) -> Array:
    times = jnp.arange(len(sound))
    return map_coordinates(sound, [times - delay], order=1, mode="nearest")


def mismatch(delay: Array, near: Array, far: Array) -> Array:
    return jnp.mean((delayed(near, delay) - far) ** 2)


def refine_delay(delay: Array, near: Array, far: Array) -> Array:
    return delay - DELAY_RATE * jax.grad(mismatch)(delay, near, far)
