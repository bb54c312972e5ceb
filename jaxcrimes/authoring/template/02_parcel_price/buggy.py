import jax

RATE = 2.0
SURCHARGE = 5.0


def parcel_price(weight: jax.Array, allowance: jax.Array) -> jax.Array:
    """Return the price by weight, with a surcharge if the parcel is over the allowance."""
    price = RATE * weight
    if weight > allowance:
        return price + SURCHARGE
    return price
