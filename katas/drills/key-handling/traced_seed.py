"""A key can be made from a traced seed, inside the program."""

import jax
from jax import random


@jax.jit
def noise(seed):
    return random.normal(random.key(seed), (2,))


print(noise(0))
