"""`mode="fill"` says what a read past the end gives, so the overrun is meant."""

import jax
import jax.numpy as jnp


@jax.jit
def stock(shelves, shelf):
    return shelves.at[shelf].get(mode="fill", fill_value=0)


print(stock(jnp.array([4, 7]), 5))
