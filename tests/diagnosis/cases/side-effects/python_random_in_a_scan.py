import random as pyrandom

from jax import lax


def step(x, _):
    return x + pyrandom.gauss(0, 1), x  # ! host-generator: jax.random


lax.scan(step, 0.0, None, length=5)
