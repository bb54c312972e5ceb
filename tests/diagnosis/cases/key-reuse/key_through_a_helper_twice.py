from jax import random


def layer(key, n):
    return random.normal(key, (n, n))


key = random.PRNGKey(1)
first = layer(key, 2)
second = layer(key, 2)  # ! repeated-key
