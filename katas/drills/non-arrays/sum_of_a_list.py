"""`jit` accepts a list as a pytree, but `jax.numpy` does not turn one into an array. Stack it
first.
"""

import jax
import jax.numpy as jnp


@jax.jit
def total(a, b):
    parts = [a, b]
    return jnp.sum(parts)


print(total(1.0, 2.0))
