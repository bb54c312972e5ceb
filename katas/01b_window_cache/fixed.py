import jax.numpy as jnp
from jax import Array


def hann_window(length: int) -> Array:
    phase = jnp.linspace(0.0, jnp.pi, length)
    return jnp.sin(phase) ** 2


def frame_energy(frame: Array) -> Array:
    """Return the energy of one tapered audio frame."""
    window = hann_window(len(frame))
    return jnp.sum((window * frame) ** 2) / jnp.sum(window**2)
