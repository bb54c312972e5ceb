# JAX has this window.

import jax.numpy as jnp
from jax import Array


def hann_window(length: int) -> Array:
    phase = jnp.linspace(0.0, jnp.pi, length)
    return jnp.hanning(len(phase))


def frame_energy(frame: Array) -> Array:
    window = hann_window(len(frame))
    return jnp.sum((window * frame) ** 2) / jnp.sum(window**2)
