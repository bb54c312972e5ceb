# No decorator.

import jax
import jax.numpy as jnp
from jax import Array

PASSES = 3


def blur(signal: Array, strength: Array) -> Array:
    for _ in range(PASSES):
        neighbours = (jnp.roll(signal, 1) + jnp.roll(signal, -1)) / 2
        signal = signal + strength * (neighbours - signal)
    return signal


blur = jax.jit(blur)
