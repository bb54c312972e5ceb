# One compilation for each turn of the knob.
# Fails: eager

import functools

import jax
import jax.numpy as jnp
from jax import Array

PASSES = 3


@functools.partial(jax.jit, static_argnums=1)
def blur(signal: Array, strength: Array) -> Array:
    for _ in range(PASSES):
        neighbours = (jnp.roll(signal, 1) + jnp.roll(signal, -1)) / 2
        signal = signal + strength * (neighbours - signal)
    return signal
