# The surcharge comes too soon: right at the allowance.
# Fails: values

import jax
import jax.numpy as jnp


def parcel_price(weight: jax.Array, allowance: jax.Array) -> jax.Array:
    return 2 * weight + jnp.where(weight >= allowance, 5, 0)
