import math
from collections.abc import Iterator

import numpy as np

from jaxcrimes.course import Case


def is_valid(chances: np.ndarray, payoffs: np.ndarray) -> bool:
    return all(chance >= 0 for chance in chances) and 0.999 <= math.fsum(chances) <= 1.001


def oracle(chances: np.ndarray, payoffs: np.ndarray) -> float | None:
    return math.fsum(chances * payoffs) if is_valid(chances, payoffs) else None


def cases(rng: np.random.Generator, size: int) -> Iterator[Case]:
    def bet(name: str, first: float = 0.0, second: float = 0.0, certain: bool = False) -> Case:
        chances = (
            np.eye(size)[-1] if certain else rng.multinomial(1000, np.ones(size) / size) / 1000
        )
        chances[:2] += first, second
        return Case(name, chances, rng.uniform(-9, 9, size).round(1))

    yield bet("a distribution")
    yield bet("a certain outcome", certain=True)
    yield bet("a sum that is off by a rounding error", 0.0005)
    yield bet("a sum above 1", 0.01)
    yield bet("a sum below 1", -0.01)
    yield bet("a negative chance, with a sum of 1", -0.6, 0.6)
    yield bet("a chance that is NaN", math.nan)
