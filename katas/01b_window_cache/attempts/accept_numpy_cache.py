# A cache of NumPy arrays holds no tracer.

import jax.numpy as jnp
import numpy as np
from jax import Array

_windows = {}


def hann_window(length):
    if length not in _windows:
        _windows[length] = np.hanning(length)
    return _windows[length]


def frame_energy(frame: Array) -> Array:
    window = hann_window(len(frame))
    return jnp.sum((window * frame) ** 2) / jnp.sum(window**2)
