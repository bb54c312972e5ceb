from jax import random

key = random.key(0)


def layer(n):
    return random.normal(key, (n, n))  # ! repeated-key: Every call


first = layer(2)
second = layer(2)
