import math
from collections.abc import Iterator

import numpy as np

from jaxcrimes.course import Case


def _bounces_to_rest(height: float, bounciness: float) -> float:
    return math.log(0.05 / height) / (2 * math.log(bounciness))


def oracle(height: float, bounciness: float) -> tuple:
    bounces = min(max(math.floor(_bounces_to_rest(height, bounciness)) + 1, 0), 60)
    first_fall = math.sqrt(2 * height / 9.81)
    return bounces, first_fall * (1 + bounciness) * (1 - bounciness**bounces) / (1 - bounciness)


def cases(rng: np.random.Generator, size: int) -> Iterator[Case]:
    def ball(name: str, highest: float, low: float, high: float) -> Case:
        # A peak right at the threshold would be decided by rounding.
        while True:
            height, bounciness = (
                round(rng.uniform(0.2, 1) * highest, 3),
                round(rng.uniform(low, high), 3),
            )
            if 0.05 < _bounces_to_rest(height, bounciness) % 1 < 0.95:
                return Case(name, height, bounciness)

    yield ball("a tennis ball", 3, 0.5, 0.8)
    yield ball("a ball that is already at rest", 0.04, 0.3, 0.8)
    yield ball("a ball that outlasts the limit", 9, 0.98, 0.99)
