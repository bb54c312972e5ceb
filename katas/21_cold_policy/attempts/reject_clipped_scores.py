# All the good moves become equally good.
# Fails: values

import jax.numpy as jnp
from jax import Array


def move_chances(values: Array, is_legal: Array, temperature: Array) -> Array:
    scores = jnp.where(is_legal, values / temperature, -jnp.inf)
    weights = jnp.exp(jnp.minimum(scores, 80))
    return weights / jnp.sum(weights)


def policy_value(values: Array, is_legal: Array, temperature: Array) -> Array:
    return move_chances(values, is_legal, temperature) @ values
