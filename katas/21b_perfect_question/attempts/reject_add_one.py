# No count is zero now, and no gain is right.
# Fails: values

import jax.numpy as jnp
from jax import Array


def entropy_in_bits(counts: Array) -> Array:
    shares = (counts + 1) / jnp.sum(counts + 1)
    terms = shares * jnp.log2(shares)
    return -jnp.sum(terms)


def information_gain(counts: Array) -> Array:
    replies, classes = jnp.sum(counts, axis=1), jnp.sum(counts, axis=0)
    return entropy_in_bits(replies) + entropy_in_bits(classes) - entropy_in_bits(counts)
