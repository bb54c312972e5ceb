import math
from collections.abc import Iterator

import numpy as np

from jaxcrimes.course import Case


def oracle(doses: np.ndarray, clearance: float) -> np.ndarray:
    def level(time: float) -> float:
        taken = enumerate(doses[: int(time) + 1])
        return sum(dose * math.exp(-clearance * (time - day)) for day, dose in taken)

    hours = (0, 6, 12, 18)
    return np.array([[level(day + hour / 24) for hour in hours] for day in range(len(doses))])


def cases(rng: np.random.Generator, size: int) -> Iterator[Case]:
    yield Case("a patient", rng.uniform(1, 5, size).round(1), round(rng.uniform(0.2, 2), 2))
    yield Case("a drug that is never cleared", rng.uniform(1, 5, size).round(1), 0.0)
