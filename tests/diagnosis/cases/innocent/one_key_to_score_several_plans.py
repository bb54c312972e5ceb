import jax
import jax.numpy as jnp
from jax import random


def sales(key, stock):
    return jnp.minimum(random.poisson(key, 4.0, (20,)), stock)


def profit(key, stock):
    total = 0.0
    for _ in range(3):
        key, day = random.split(key)
        total += jnp.minimum(4 + random.normal(day), stock)
    return total


key = random.key(0)
lean = sales(key, 3)
full = sales(key, 6)
print(lean.mean(), full.mean())
key = random.key(1)
print([profit(key, stock) for stock in (3.0, 4.0)])
key, smooth = random.key(2), jax.jit(profit)
print((smooth(key, 4.1) - smooth(key, 3.9)) / 0.2)
