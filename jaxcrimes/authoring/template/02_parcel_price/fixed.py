import jax
import jax.numpy as jnp

RATE = 2.0
SURCHARGE = 5.0


def parcel_price(weight: jax.Array, allowance: jax.Array) -> jax.Array:
    """Return the price by weight, with a surcharge if the parcel is over the allowance."""
    price = RATE * weight
    return jnp.where(weight > allowance, price + SURCHARGE, price)


if __name__ == "__main__":
    example = jax.numpy.array(12.0), jax.numpy.array(10.0)
    print("eagerly:", parcel_price(*example))
    print("under jit:", jax.jit(parcel_price)(*example))
