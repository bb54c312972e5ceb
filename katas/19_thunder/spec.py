import math
from collections.abc import Iterator

import numpy as np

from jaxcrimes.course import Case


def oracle(microphones: np.ndarray, strike: np.ndarray, speed: float) -> np.ndarray:
    distances = [math.dist(microphone, strike) for microphone in microphones]
    return np.array([(distance - min(distances)) / speed for distance in distances])


def cases(rng: np.random.Generator, size: int) -> Iterator[Case]:
    microphones = rng.uniform([-1, -1, 0], [1, 1, 0.3], (size, 3)).round(1)
    strike, speed = rng.uniform([-3, -3, 0], 3).round(1), round(rng.uniform(0.32, 0.35), 3)
    yield Case("a distant strike", microphones, strike, speed)
    yield Case("a strike on a microphone", microphones, microphones[-1], speed)
