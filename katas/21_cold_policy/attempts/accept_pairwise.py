# Each chance from differences alone. An overflow only makes a chance zero.

import jax.numpy as jnp
from jax import Array


def move_chances(values: Array, is_legal: Array, temperature: Array) -> Array:
    odds = jnp.exp((values - values[:, None]) / temperature)
    return jnp.where(is_legal, 1 / jnp.sum(odds, axis=1, where=is_legal), 0)


def policy_value(values: Array, is_legal: Array, temperature: Array) -> Array:
    return move_chances(values, is_legal, temperature) @ values
