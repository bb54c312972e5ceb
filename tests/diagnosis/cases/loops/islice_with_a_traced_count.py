import itertools

import jax


def first(n):
    return sum(itertools.islice(itertools.count(), n))  # ! traced-range: islice


jax.jit(first)(3)
