"""The same key gives the same number, so every point lies on the diagonal. Split the key first."""

import jax
from jax import random


@jax.jit
def point(key):
    east = random.normal(key)
    north = random.normal(key)
    return east, north


print(point(random.key(0)))
