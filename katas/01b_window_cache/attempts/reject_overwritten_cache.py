# Never reads a stale tracer, but still leaves one behind.
# Fails: pure

import jax.numpy as jnp
from jax import Array

_windows = {}


def hann_window(length):
    _windows[length] = jnp.hanning(length)
    return _windows[length]


def frame_energy(frame: Array) -> Array:
    window = hann_window(len(frame))
    return jnp.sum((window * frame) ** 2) / jnp.sum(window**2)
