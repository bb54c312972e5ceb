import math
from collections.abc import Iterator

import numpy as np

from jaxcrimes.course import Case


def oracle(speeds: np.ndarray, distances: np.ndarray) -> float:
    # Inputs are whole tenths, so this dead zone changes only the slope at the line, to zero.
    limits = [math.sqrt(1.6 * distance) if distance > 1e-3 else 0.0 for distance in distances]
    return math.dist(speeds, limits) ** 2 / len(speeds)


def cases(rng: np.random.Generator, size: int) -> Iterator[Case]:
    def approach(name: str, last: float) -> Case:
        distances = np.append(rng.uniform(0.5, 9, size - 1), last).round(1)
        return Case(name, rng.uniform(0.5, 4, size).round(1), distances)

    yield approach("a train short of the line", rng.uniform(0.1, 0.4))
    yield approach("a train past the line", rng.uniform(-3, -0.5))
    yield approach("a train on the line", 0)
