"""The key is never drawn from itself. Each number that is folded in gives a new one."""

import jax
from jax import random


@jax.jit
def noise(key, step):
    return random.normal(random.fold_in(key, step))


key = random.key(0)
print(noise(key, 0), noise(key, 1))
