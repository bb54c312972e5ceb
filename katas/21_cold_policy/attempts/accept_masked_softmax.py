# The library does the shifting and the masking.

import jax
from jax import Array


def move_chances(values: Array, is_legal: Array, temperature: Array) -> Array:
    return jax.nn.softmax(values / temperature, where=is_legal)


def policy_value(values: Array, is_legal: Array, temperature: Array) -> Array:
    return move_chances(values, is_legal, temperature) @ values
