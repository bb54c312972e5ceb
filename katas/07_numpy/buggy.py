import jax
import numpy as np


def fingertip(angles: jax.Array, lengths: jax.Array) -> jax.Array:
    """Return the [x, y] position of the end of a planar arm."""
    headings = np.cumsum(angles)
    x = np.sum(lengths * np.cos(headings))
    y = np.sum(lengths * np.sin(headings))
    return np.array([x, y])
