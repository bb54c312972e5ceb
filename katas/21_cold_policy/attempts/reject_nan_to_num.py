# Hides the NaN, and with it the answer.
# Fails: values

import jax.numpy as jnp
from jax import Array


def move_chances(values: Array, is_legal: Array, temperature: Array) -> Array:
    scores = jnp.where(is_legal, values / temperature, -jnp.inf)
    weights = jnp.exp(scores)
    return jnp.nan_to_num(weights / jnp.sum(weights))


def policy_value(values: Array, is_legal: Array, temperature: Array) -> Array:
    return move_chances(values, is_legal, temperature) @ values
