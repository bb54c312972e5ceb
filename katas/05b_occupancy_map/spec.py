import collections
from collections.abc import Iterator

import numpy as np

from jaxcrimes.course import Case


def oracle(log_odds: np.ndarray, hits: np.ndarray, is_road: np.ndarray) -> np.ndarray:
    counts = collections.Counter(hits.tolist())
    return np.array(
        [-2.0 if is_road[i] else odds + 0.75 * counts[i] for i, odds in enumerate(log_odds)]
    )


def cases(rng: np.random.Generator, size: int) -> Iterator[Case]:
    def scan(name: str, hits: np.ndarray, roads: int) -> Case:
        is_road = np.zeros(size, bool)
        is_road[hits[:roads]] = True
        return Case(name, rng.uniform(-1, 1, size).round(1), hits, is_road)

    yield scan("hits in different cells", rng.permutation(size)[:3], 0)
    yield scan("three hits in one cell", np.full(3, rng.integers(size)), 0)
    yield scan("a hit on the road", rng.permutation(size)[:3], 1)
