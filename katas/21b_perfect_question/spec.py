import math
from collections.abc import Iterator

import numpy as np

from jaxcrimes.course import Case


def oracle(counts: np.ndarray) -> float:
    total, gain = counts.sum(), 0.0
    for reply, label in np.argwhere(counts > 0):
        by_chance = counts[reply].sum() * counts[:, label].sum() / total
        gain += counts[reply, label] / total * math.log2(counts[reply, label] / by_chance)
    return gain


def cases(rng: np.random.Generator, size: int) -> Iterator[Case]:
    counts = rng.integers(1, 30, (size, size)).astype(float)
    yield Case("a vague question", counts)
    yield Case("a question that rules classes out", np.tril(counts))
    yield Case("a perfect question", counts * np.eye(size))
    yield Case("a reply that nobody gave", counts * (rng.permutation(size) > 0)[:, None])
