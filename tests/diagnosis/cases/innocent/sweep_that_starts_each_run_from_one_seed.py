import jax
from jax import random


@jax.jit
def score(w):
    return ((random.normal(random.key(9), (8,)) - w) ** 2).mean()


for rate in (0.1, 0.2):
    key, w = random.PRNGKey(0), 0.0  # ! not: seed-in-loop
    for _ in range(3):
        key, part = random.split(key)
        w = w + rate * random.normal(part)
    print(score(w))
