"""A draw takes one key, and `split` gives an array of them. Map the draw over it with `vmap`."""

import jax
from jax import random


@jax.jit
def noise(key):
    keys = random.split(key, 3)
    return random.normal(keys)


print(noise(random.key(0)))
