"""Shapes line up from the right, and (3,) fits the last axis of (2, 3)."""

import jax
import jax.numpy as jnp


@jax.jit
def shares(votes):
    totals = votes.sum(axis=0)
    return votes / totals


print(shares(jnp.ones((2, 3))))
