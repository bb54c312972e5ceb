"""A constant signal has no spread, so this is 0 over 0. Add a small number to the divisor."""

import jax
import jax.numpy as jnp


@jax.jit
def standardised(x):
    centred = x - x.mean()
    return centred / x.std()


print(standardised(jnp.ones(3)))
