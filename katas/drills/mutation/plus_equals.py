"""On a JAX array `+=` makes a new array and points the name at it. The caller's array stays as it
was.
"""

import jax
import jax.numpy as jnp


@jax.jit
def warm(rooms):
    rooms += 1.0
    return rooms


rooms = jnp.zeros(2)
print(warm(rooms), rooms)
