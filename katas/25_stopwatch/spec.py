from collections.abc import Iterator

import numpy as np

from jaxcrimes.course import Case


def oracle(compiling: float, running: float) -> float:
    return running


def cases(rng: np.random.Generator, size: int) -> Iterator[Case]:
    yield Case("a small model", round(rng.uniform(0.5, 2), 1), round(rng.uniform(0.01, 0.05), 3))
    yield Case("a large model", round(rng.uniform(10, 30), 1), round(rng.uniform(0.5, 3), 1))
