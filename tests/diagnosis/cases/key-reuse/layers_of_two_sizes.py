from jax import random


def layer(key, rows, columns):
    left, right = random.split(key)
    return random.normal(left, (rows, columns)), random.normal(right, (columns,))


key = random.key(0)
hidden = layer(key, 4, 3)
output = layer(key, 3, 2)  # ! repeated-key
