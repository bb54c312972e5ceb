import math
from collections.abc import Iterator

import numpy as np

from jaxcrimes.course import Case


def oracle(gap: float, speed: float) -> float:
    wanted = 1.5 * speed if speed > 10 / 3 else 5
    if speed >= 2 and 2 * gap < wanted:
        return -8.0
    return 2 * math.tanh(gap / wanted - 1)


def cases(rng: np.random.Generator, size: int) -> Iterator[Case]:
    def between(low: float, high: float) -> float:
        return round(rng.uniform(low, high), 1)

    yield Case("an open road", between(40, 80), between(10, 25))
    yield Case("a car that cuts in", between(1, 7), between(10, 30))
    yield Case("a queue at walking pace", between(0.5, 2), between(0, 1.8))
    yield Case("a slow street", between(3, 9), between(2.2, 3))
