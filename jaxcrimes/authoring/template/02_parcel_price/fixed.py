import jax
import jax.numpy as jnp

RATE = 2.0
SURCHARGE = 5.0


def parcel_price(weight: jax.Array, allowance: jax.Array) -> jax.Array:
    """Return the price by weight, with a surcharge if the parcel is over the allowance."""
    price = RATE * weight
    return jnp.where(weight > allowance, price + SURCHARGE, price)
