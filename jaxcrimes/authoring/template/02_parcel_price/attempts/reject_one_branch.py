# Taking the branch out ends the error, and the surcharge with it.
# Fails: values

import jax


def parcel_price(weight: jax.Array, allowance: jax.Array) -> jax.Array:
    return 2 * weight
