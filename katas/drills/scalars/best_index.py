"""`int` needs a real number now. The index can stay an array: `prices[jnp.argmax(ratings)]`."""

import jax
import jax.numpy as jnp


@jax.jit
def price_of_best(prices, ratings):
    best = int(jnp.argmax(ratings))
    return prices[best]


print(price_of_best(jnp.array([3.0, 5.0]), jnp.array([1, 4])))
