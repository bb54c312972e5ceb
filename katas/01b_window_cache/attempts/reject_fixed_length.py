# A window made once fits one length.
# Fails: jit

import jax.numpy as jnp
from jax import Array

WINDOW = jnp.hanning(5)


def hann_window(length):
    return WINDOW


def frame_energy(frame: Array) -> Array:
    window = hann_window(len(frame))
    return jnp.sum((window * frame) ** 2) / jnp.sum(window**2)
