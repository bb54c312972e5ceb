# A table holds only where it has entries.
# Fails: values

import jax.numpy as jnp
import numpy as np

GRID = np.linspace(-10, 10, 20001)


def fingertip(angles, lengths):
    headings = jnp.cumsum(angles)
    return jnp.stack([lengths @ jnp.interp(headings, GRID, f(GRID)) for f in (np.cos, np.sin)])
