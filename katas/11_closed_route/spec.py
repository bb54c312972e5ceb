import itertools
import math
from collections.abc import Iterator

import numpy as np

from jaxcrimes.course import Case


def oracle(corners: np.ndarray) -> float:
    return sum(math.dist(a, b) for a, b in itertools.pairwise([*corners, corners[0]]))


def cases(rng: np.random.Generator, size: int) -> Iterator[Case]:
    yield Case("a route", (rng.uniform(0, 5, (size, 2)) + 6 * np.arange(size)[:, None]).round(1))
