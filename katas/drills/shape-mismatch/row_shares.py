"""Shapes line up from the right, so (2,) meets the 3 of (2, 3). `keepdims=True` gives (2, 1)."""

import jax
import jax.numpy as jnp


@jax.jit
def shares(votes):
    totals = votes.sum(axis=1)
    return votes / totals


print(shares(jnp.ones((2, 3))))
