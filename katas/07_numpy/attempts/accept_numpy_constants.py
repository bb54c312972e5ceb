# NumPy on shapes and constants is fine.

import jax.numpy as jnp
import numpy as np


def fingertip(angles, lengths):
    headings = jnp.dot(np.tri(len(angles)), angles)
    return jnp.cos(headings - np.array([[0], [np.pi / 2]])) @ lengths
