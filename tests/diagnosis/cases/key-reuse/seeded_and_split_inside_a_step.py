import jax
from jax import random


def train(w, steps):
    for i in range(steps):
        w = update(w)
    return w


@jax.jit
def update(w):
    k = random.key(3)
    k1, k2 = random.split(k)  # ! seed-in-loop
    return w + random.normal(k1) * random.uniform(k2)


train(0.0, 4)
