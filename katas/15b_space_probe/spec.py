import math
from collections.abc import Iterator

import numpy as np

from jaxcrimes.course import Case


def oracle(
    position: np.ndarray, velocity: np.ndarray, duration: float
) -> tuple[np.ndarray, np.ndarray]:
    def pull(place: np.ndarray) -> np.ndarray:
        return -place / math.hypot(*place) ** 3

    dt = duration / 2
    for _ in range(2):
        moved = position + velocity * dt + pull(position) * dt**2 / 2
        position, velocity = moved, velocity + (pull(position) + pull(moved)) * dt / 2
    return position, velocity


def cases(rng: np.random.Generator, size: int) -> Iterator[Case]:
    def probe() -> tuple[np.ndarray, np.ndarray]:
        position = rng.uniform(1, 2, size) * rng.choice([-1, 1], size)
        return position.round(1), rng.uniform(-1, 1, size).round(1)

    yield Case("a short coast", *probe(), round(rng.uniform(0.2, 0.6), 2))
    yield Case("no time at all", *probe(), 0.0)
