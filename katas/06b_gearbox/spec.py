import math
from collections.abc import Iterator

import numpy as np

from jaxcrimes.course import Case


def oracle(gear: int, speed: float) -> float:
    ratio = {0: 12, 1: 7.5, 2: 5, 3: 3.8, 4: 3}[int(gear)]
    return 200 * ratio / math.exp((ratio * speed / (35 * math.pi) - 1) ** 2)


def cases(rng: np.random.Generator, size: int) -> Iterator[Case]:
    for gear in range(5):
        yield Case(f"gear {gear}", gear, round(rng.uniform(1, 8 + 6 * gear), 1))
