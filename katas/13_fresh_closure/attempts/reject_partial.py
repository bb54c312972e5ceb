# A `partial` is a new function each time.
# Fails: compile

import functools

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
    return jax.jit(functools.partial(diffuse, strength=strength))(signal)
