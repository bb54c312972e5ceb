import jax
from jax import random


def particle(key):
    position = random.normal(key, (2,))
    velocity = random.normal(key, (2,))  # ! repeated-key
    return position + velocity


jax.vmap(particle)(random.split(random.key(0), 3))
