from jax import random


def train(rate, key):
    w = random.normal(key, (2,))
    return w * (1 - rate)


for rate in (0.1, 0.2):
    print(train(rate, random.PRNGKey(0)))
