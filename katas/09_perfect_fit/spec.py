import math
from collections.abc import Iterator

import numpy as np

from jaxcrimes.course import Case


def oracle(weights: np.ndarray, features: np.ndarray, targets: np.ndarray) -> float:
    (first,), (second,) = weights
    outputs = [math.log1p(math.exp(first * a + second * b)) for a, b in features]
    return math.dist(outputs, targets) ** 2 / len(targets)


def cases(rng: np.random.Generator, size: int) -> Iterator[Case]:
    weights, features = (
        rng.uniform(0.5, 1.5, (2, 1)).round(1),
        rng.uniform(-2, 3, (size, 2)).round(1),
    )
    yield Case(
        "a perfect fit", weights, features, np.logaddexp(0, features @ weights)[:, 0].round(4)
    )
    yield Case("an untrained model", weights, features, rng.uniform(0, 5, size).round(1))
