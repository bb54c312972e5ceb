# A comparison counts as 0 or 1, so no choice is needed.

import jax


def parcel_price(weight: jax.Array, allowance: jax.Array) -> jax.Array:
    return 2 * weight + 5 * (weight > allowance)
