"""NumPy does the indexing, and needs the index now. Make the table a JAX array."""

import jax
import numpy as np

FARES = np.array([2.0, 3.5, 5.0])


@jax.jit
def fare(zone):
    return FARES[zone]


print(fare(1))
