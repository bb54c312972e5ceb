import statistics
from collections.abc import Iterator

import numpy as np

from jaxcrimes.course import Case


def oracle(batch: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    means = np.array([statistics.fmean(feature) for feature in batch.T])
    variances = np.array([statistics.pvariance(feature) for feature in batch.T])
    return (batch - means) / np.sqrt(variances + 1e-5), means


def cases(rng: np.random.Generator, size: int) -> Iterator[Case]:
    def draw() -> np.ndarray:
        return rng.uniform(-3, 3, (size, 2)).round(1)

    yield Case("a shuffled batch", draw())
    yield Case("a sorted batch", np.sort(draw(), axis=0))
    yield Case("a batch with a large mean", 600 + draw())
