"""The size of an axis is a Python integer, even on a tracer, so `math` can have it."""

import math

import jax
import jax.numpy as jnp


@jax.jit
def scaled(scores):
    return scores / math.sqrt(scores.shape[-1])


print(scaled(jnp.ones(4)))
