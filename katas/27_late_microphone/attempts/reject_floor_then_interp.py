# It interpolates, but only at whole times.
# Fails: values

import jax
import jax.numpy as jnp
from jax import Array

DELAY_RATE = 2.0


def delayed(sound: Array, delay: Array) -> Array:
    times = jnp.arange(len(sound))
    return jnp.interp(jnp.floor(times - delay), times, sound)


def mismatch(delay: Array, near: Array, far: Array) -> Array:
    return jnp.mean((delayed(near, delay) - far) ** 2)


def refine_delay(delay: Array, near: Array, far: Array) -> Array:
    return delay - DELAY_RATE * jax.grad(mismatch)(delay, near, far)
