# The last line is still NumPy.
# Fails: jit

import jax.numpy as jnp
import numpy as np


def fingertip(angles, lengths):
    headings = jnp.cumsum(angles)
    return np.array([lengths @ jnp.cos(headings), lengths @ jnp.sin(headings)])
