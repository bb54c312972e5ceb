from collections.abc import Iterator

import numpy as np

from jaxcrimes.course import Case


def oracle(samples: np.ndarray) -> np.ndarray:
    lags = np.arange(len(samples))
    impulse_response = 0.3**2 * (lags + 1) * 0.7**lags
    return np.convolve(samples, impulse_response)[: len(samples)]


def cases(rng: np.random.Generator, size: int) -> Iterator[Case]:
    yield Case("a loud signal", rng.uniform(-9, 9, size).round(1))
    yield Case("a quiet signal", rng.uniform(-0.9, 0.9, size).round(2))
