import math
from collections.abc import Iterator

import numpy as np

from jaxcrimes.course import Case


def oracle(delay: float, near: np.ndarray, far: np.ndarray) -> float:
    slope = 0.0
    for time in range(math.ceil(delay), len(near)):
        before = math.floor(time - delay)
        rise = near[before + 1] - near[before]
        error = near[before] + (time - delay - before) * rise - far[time]
        slope -= 2 * error * rise / len(near)
    return delay - 2 * slope


def cases(rng: np.random.Generator, size: int) -> Iterator[Case]:
    # The loss has a kink at each whole number.
    for name, whole in (("a delay of over one sample", 1), ("a delay of under one sample", 0)):
        near, far = rng.uniform(-1, 1, (2, size)).round(1)
        yield Case(name, round(whole + rng.uniform(0.1, 0.9), 2), near, far)
