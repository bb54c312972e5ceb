import math
from collections.abc import Iterator

import numpy as np

from jaxcrimes.course import Case


def oracle(readings: np.ndarray) -> tuple[np.ndarray, float]:
    scores = [math.log(1 + (reading - 5) ** 2) for reading in readings]
    mean = sum(scores) / len(scores)
    while len(scores) % 4:
        scores.append(0.0)
    return np.array(scores), mean


def cases(rng: np.random.Generator, size: int) -> Iterator[Case]:
    yield Case("a batch", rng.uniform(1, 9, size).round(1))
    with_zero = rng.uniform(1, 9, size).round(1) * (rng.permutation(size) > 0)
    yield Case("a batch with a reading of zero", with_zero)
