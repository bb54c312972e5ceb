import jax.numpy as jnp
from jax import Array

_windows: dict[int, Array] = {}


def hann_window(length: int) -> Array:
    if length not in _windows:
        phase = jnp.linspace(0.0, jnp.pi, length)
        _windows[length] = jnp.sin(phase) ** 2
    return _windows[length]


def frame_energy(frame: Array) -> Array:
    """Return the energy of one tapered audio frame."""
    window = hann_window(len(frame))
    return jnp.sum((window * frame) ** 2) / jnp.sum(window**2)
