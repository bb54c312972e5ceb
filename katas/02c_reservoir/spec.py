import math
from collections.abc import Iterator

import numpy as np

from jaxcrimes.course import Case


def _hours(level: float, inflows: np.ndarray) -> Iterator[tuple[float, float, float]]:
    for inflow in inflows:
        spill = 0.4 * math.sqrt((level - 2) ** 3) if level > 2 else 0.0
        before, level = level, level + inflow - 0.3 - spill
        yield before, spill, level


def oracle(start: float, inflows: np.ndarray) -> float:
    return sum((after - 1.8) ** 2 + 5 * spill for _, spill, after in _hours(start, inflows)) / len(
        inflows
    )


def cases(rng: np.random.Generator, size: int) -> Iterator[Case]:
    def day(name: str, low: float, high: float, wettest: float) -> Case:
        start, inflows = round(rng.uniform(low, high), 2), rng.uniform(0, wettest, size).round(2)
        smooth = all(abs(level - 2) > 0.01 for level, _, _ in _hours(start, inflows))
        return Case(name, start, inflows, smooth=smooth)

    yield day("a dry day", 1, 1.5, 0.3)
    yield day("a flood", 2.5, 3.5, 1.5)
    yield day("a day that reaches the crest", 1.5, 1.9, 1.2)
