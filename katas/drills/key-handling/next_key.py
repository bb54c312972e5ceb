"""A typed key is no number, and nothing can be added to it. Use `random.fold_in(key, 1)`."""

import jax
from jax import random


@jax.jit
def noise(key):
    other = key + 1
    return random.normal(other)


print(noise(random.key(0)))
