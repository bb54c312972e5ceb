import statistics
from collections.abc import Iterator

import numpy as np

from jaxcrimes.course import Case


def oracle(kinds: np.ndarray, distances: np.ndarray) -> float:
    safe = 1.0
    for kind, distance in zip(kinds, distances, strict=True):
        safe *= statistics.NormalDist(0.3 * 2**kind, 0.5).cdf(distance)
    return 1 - safe


def cases(rng: np.random.Generator, size: int) -> Iterator[Case]:
    yield Case("a crowded aisle", rng.permutation(size) % 3, rng.uniform(0.8, 2, size).round(2))
    yield Case("an open hall", rng.integers(3, size=size), rng.uniform(1.8, 4, size).round(2))
