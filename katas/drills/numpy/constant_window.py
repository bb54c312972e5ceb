"""NumPy sees only a length here. Its result goes into the graph as a constant."""

import jax
import jax.numpy as jnp
import numpy as np


@jax.jit
def tapered(signal):
    return signal * np.hanning(len(signal))


print(tapered(jnp.ones(4)))
