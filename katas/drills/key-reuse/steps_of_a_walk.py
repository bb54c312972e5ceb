"""The body closes over one key, so the walk takes the same step three times. Fold `i` into it."""

import jax
from jax import lax, random


@jax.jit
def walk(key):
    def step(i, x):
        return x + random.normal(key)

    return lax.fori_loop(0, 3, step, 0.0)


print(walk(random.key(0)))
