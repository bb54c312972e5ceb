# The largest value may be that of an illegal move, and then every weight is zero.
# Fails: values

import jax.numpy as jnp
from jax import Array


def move_chances(values: Array, is_legal: Array, temperature: Array) -> Array:
    scores = jnp.where(is_legal, values / temperature, -jnp.inf)
    weights = jnp.exp(scores - jnp.max(values) / temperature)
    return weights / jnp.sum(weights)


def policy_value(values: Array, is_legal: Array, temperature: Array) -> Array:
    return move_chances(values, is_legal, temperature) @ values
