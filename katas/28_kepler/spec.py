import math
from collections.abc import Iterator

import numpy as np

from jaxcrimes.course import Case


def oracle(phase: float, e: float) -> np.ndarray:
    angle = phase
    for _ in range(400):
        angle = phase + e * math.sin(angle)
    return np.array([math.cos(angle) - e, math.sqrt(1 - e**2) * math.sin(angle)])


def cases(rng: np.random.Generator, size: int) -> Iterator[Case]:
    yield Case("a long orbit", round(rng.uniform(0.3, 1), 2), round(rng.uniform(0.6, 0.9), 2))
    yield Case("the way back", round(rng.uniform(3.5, 5), 2), round(rng.uniform(0.2, 0.5), 2))
    yield Case("a circle", round(rng.uniform(1, 2), 2), 0.0)
