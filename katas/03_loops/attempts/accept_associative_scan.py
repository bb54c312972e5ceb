# This graph grows too, but only with the logarithm of the length.

import jax
import jax.numpy as jnp


def discounted_return(rewards, n_steps, discount):
    terms = discount ** jnp.arange(len(rewards)) * rewards
    sums = jax.lax.associative_scan(jnp.add, terms)
    return jnp.where(n_steps > 0, sums[n_steps - 1], 0.0)
