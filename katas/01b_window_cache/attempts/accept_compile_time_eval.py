# The cached window is computed at once, even inside a trace.

import functools

import jax
import jax.numpy as jnp
from jax import Array


@functools.cache
def hann_window(length):
    with jax.ensure_compile_time_eval():
        return jnp.sin(jnp.linspace(0.0, jnp.pi, length)) ** 2


def frame_energy(frame: Array) -> Array:
    window = hann_window(len(frame))
    return jnp.sum((window * frame) ** 2) / jnp.sum(window**2)
