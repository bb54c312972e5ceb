"""JAX holds them as float32, whose neighbours at this size lie 128 apart. The 5 seconds are lost:
subtract a start time in NumPy first.
"""

import jax
import jax.numpy as jnp
import numpy as np


@jax.jit
def gaps(seconds):
    return jnp.diff(seconds)


print(gaps(np.array([1.7e9, 1.7e9 + 5])))
