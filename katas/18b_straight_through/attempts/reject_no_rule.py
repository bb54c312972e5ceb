# The true gradient, with which nothing is learned.
# Fails: custom_gradient


import jax.numpy as jnp
from jax import Array

TOP_LEVEL = 3


def quantise(weights: Array, spacing: Array) -> Array:
    return jnp.clip(jnp.round(weights / spacing), -TOP_LEVEL, TOP_LEVEL) * spacing
