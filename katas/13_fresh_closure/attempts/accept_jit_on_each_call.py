# The cache belongs to the function, which is always the same one.

import jax
import jax.numpy as jnp
from jax import Array

PASSES = 3


def diffuse(signal: Array, strength: Array) -> Array:
    for _ in range(PASSES):
        neighbours = (jnp.roll(signal, 1) + jnp.roll(signal, -1)) / 2
        signal = signal + strength * (neighbours - signal)
    return signal


def blur(signal, strength):
    return jax.jit(diffuse)(signal, strength)
