"""A Python number is weakly typed, so JAX promotes the 0 to the float that the body returns."""

import jax
import jax.numpy as jnp
from jax import lax


@jax.jit
def total(amounts):
    return lax.scan(lambda so_far, x: (so_far + x, None), 0, amounts)[0]


print(total(jnp.array([0.5, 1.5])))
