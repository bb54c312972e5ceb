from jax import random


def wander(key, x):
    for _ in range(3):
        key, part = random.split(key)
        x = x + random.normal(part)
    return x


key, x = random.key(0), 0.0
for _ in range(3):
    x = wander(key, x)  # ! repeated-key: Every pass
