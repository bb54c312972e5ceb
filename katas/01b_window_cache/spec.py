from collections.abc import Iterator

import numpy as np

from jaxcrimes.course import Case


def oracle(frame: np.ndarray) -> float:
    weights = np.hanning(len(frame)) ** 2
    return np.average(frame**2, weights=weights)


def cases(rng: np.random.Generator, size: int) -> Iterator[Case]:
    yield Case("speech", rng.uniform(-3, 3, size).round(1))
    yield Case("silence", np.zeros(size))
    yield Case("a steady hum", np.full(size, round(rng.uniform(1, 3), 1)))
