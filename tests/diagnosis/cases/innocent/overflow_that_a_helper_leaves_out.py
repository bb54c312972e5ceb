import jax.numpy as jnp


def only(values, wanted):
    return values * wanted


counts = jnp.array([3, 2_000_000])
squares = counts * counts  # ! not: integer-overflow
print(only(squares, counts < 1000))
