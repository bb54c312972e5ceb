"""The sum of two uint8 arrays is uint8, and 400 wraps round to 144. Widen them first."""

import jax
import jax.numpy as jnp


@jax.jit
def blend(a, b):
    return (a + b) / 2


pixels = jnp.array([200, 10], jnp.uint8)
print(blend(pixels, pixels))
