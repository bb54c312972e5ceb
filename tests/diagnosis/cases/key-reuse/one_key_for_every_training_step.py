import jax
from jax import random


@jax.jit
def step(x, key):
    return x + random.normal(key)


x, key = 0.0, random.key(0)
for _ in range(4):
    x = step(x, key)  # ! repeated-key: Every pass
