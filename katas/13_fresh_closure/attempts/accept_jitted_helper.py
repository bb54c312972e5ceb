# The helper is defined once, and takes the strength.

import jax
import jax.numpy as jnp
from jax import Array

PASSES = 3


@jax.jit
def diffuse(signal: Array, strength: Array) -> Array:
    for _ in range(PASSES):
        neighbours = (jnp.roll(signal, 1) + jnp.roll(signal, -1)) / 2
        signal = signal + strength * (neighbours - signal)
    return signal


def blur(signal, strength):
    return diffuse(signal, strength)
