"""JAX arrays never change, under `jit` or not. Write `prices = prices.at[0].set(0.0)`."""

import jax
import jax.numpy as jnp


@jax.jit
def first_is_free(prices):
    prices[0] = 0.0
    return prices.sum()


print(first_is_free(jnp.ones(3)))
