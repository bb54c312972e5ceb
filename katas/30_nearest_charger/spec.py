import math
from collections.abc import Iterator

import numpy as np

from jaxcrimes.course import Case


def oracle(vans: np.ndarray, chargers: np.ndarray) -> np.ndarray:
    return np.array([min(math.dist(van, charger) for charger in chargers) for van in vans])


def cases(rng: np.random.Generator, size: int) -> Iterator[Case]:
    vans, chargers = rng.uniform(-9, 9, (size, 2)).round(1), rng.uniform(-9, 9, (3, 2)).round(1)
    yield Case("a fleet", vans, chargers)
    yield Case("a van at a charger", np.vstack([chargers[1], vans[1:]]), chargers)
