"""A carry must come back with the structure that it went in with, and a list is not a tuple."""

from jax import lax


def step(pair, _):
    return [pair[1], pair[0] + pair[1]], None


print(lax.scan(step, (0, 1), length=5))
