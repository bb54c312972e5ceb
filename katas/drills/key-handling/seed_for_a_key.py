"""A seed is not a key. Make one with `random.key(seed)`."""

import jax
from jax import random


@jax.jit
def noise(seed):
    return random.normal(seed, (2,))


print(noise(0))
