import math
from collections.abc import Iterator

import numpy as np

from jaxcrimes.course import Case


def oracle(start: float, samples: np.ndarray) -> np.ndarray:
    charges = [start]
    for current, temperature in samples:
        used = current * (1 + math.exp(-2 - temperature / 10)) / 20
        charges.append(min(1.0, max(0.0, charges[-1] - used)))
    return np.array(charges[1:])


def cases(rng: np.random.Generator, size: int) -> Iterator[Case]:
    def drive(name: str, low: float, high: float) -> Case:
        samples = np.stack([rng.uniform(low, high, size), rng.uniform(-25, 25, size)], axis=1)
        return Case(name, round(rng.uniform(0.4, 0.9), 2), samples.round(1))

    yield drive("a slow drive", 0.1, 1)
    yield drive("charging and climbing in turn", -9, 9)
