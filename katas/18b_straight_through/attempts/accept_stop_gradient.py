# No rule: the rounding is hidden from the gradient.


import jax
import jax.numpy as jnp
from jax import Array

TOP_LEVEL = 3


def quantise(weights: Array, spacing: Array) -> Array:
    ratios = jnp.clip(weights / spacing, -TOP_LEVEL, TOP_LEVEL)
    return (ratios + jax.lax.stop_gradient(jnp.round(ratios) - ratios)) * spacing
