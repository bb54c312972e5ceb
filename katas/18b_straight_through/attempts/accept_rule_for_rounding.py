# Only the rounding needs a rule, and the chain rule does the rest.


import jax
import jax.numpy as jnp
from jax import Array

TOP_LEVEL = 3


@jax.custom_jvp
def rounded(x):
    return jnp.round(x)


rounded.defjvps(lambda tangent, result, x: tangent)


def quantise(weights: Array, spacing: Array) -> Array:
    return rounded(jnp.clip(weights / spacing, -TOP_LEVEL, TOP_LEVEL)) * spacing
