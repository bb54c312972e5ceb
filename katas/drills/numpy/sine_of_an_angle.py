"""`np.sin` computes at once, and so needs the numbers. `jnp.sin` records an operation."""

import jax
import numpy as np


@jax.jit
def height(angle):
    reach = 2.0
    return reach * np.sin(angle)


print(height(0.5))
