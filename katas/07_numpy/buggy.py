import jax
import numpy as np


def fingertip(angles: jax.Array, lengths: jax.Array) -> jax.Array:
    """Return the [x, y] position of the end of a planar arm."""
    headings = np.cumsum(angles)
    x = np.sum(lengths * np.cos(headings))
    y = np.sum(lengths * np.sin(headings))
    return np.array([x, y])


if __name__ == "__main__":
    example = jax.numpy.array([0.5, -0.25]), jax.numpy.array([2.0, 1.0])
    print("eagerly:", fingertip(*example))
    print("under jit:", jax.jit(fingertip)(*example))
