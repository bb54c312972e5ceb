import itertools

import jax


def first(n):
    return sum(itertools.islice(itertools.count(), n))  # ! loops: islice


jax.jit(first)(3)
