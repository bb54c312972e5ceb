# NumPy still does the work, on the host.
# Fails: jit

import jax
import jax.numpy as jnp
import numpy as np


def fingertip(angles, lengths):
    headings = jnp.cumsum(angles)
    cosines = jax.pure_callback(np.cos, jax.ShapeDtypeStruct(angles.shape, angles.dtype), headings)
    return jnp.stack([lengths @ cosines, lengths @ jnp.sin(headings)])
