"""`len` reads the shape, which is static. The loop is copied into the graph three times: legal, and
slow only for long arrays.
"""

import jax
import jax.numpy as jnp


@jax.jit
def horner(coefficients, x):
    value = 0.0
    for i in range(len(coefficients)):
        value = value * x + coefficients[i]
    return value


print(horner(jnp.array([1.0, 0.0, 2.0]), 3.0))
