import itertools

from jax import random


def mlp(key, sizes):
    ps = []
    for a, b in itertools.pairwise(sizes):
        key, k = random.split(key)
        ps.append(random.normal(k, (a, b)))
    return ps


key = random.key(0)
actor = mlp(key, [4, 8, 2])
critic = mlp(key, [4, 8, 1])  # ! repeated-key
