# SciPy has a function for this very term.

import jax
import jax.numpy as jnp
from jax import Array


def entropy_in_bits(counts: Array) -> Array:
    shares = counts / jnp.sum(counts)
    terms = -jax.scipy.special.entr(shares) / jnp.log(2)
    return -jnp.sum(terms)


def information_gain(counts: Array) -> Array:
    replies, classes = jnp.sum(counts, axis=1), jnp.sum(counts, axis=0)
    return entropy_in_bits(replies) + entropy_in_bits(classes) - entropy_in_bits(counts)
