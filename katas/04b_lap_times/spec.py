import math
from collections.abc import Iterator

import numpy as np

from jaxcrimes.course import Case


def oracle(laps: np.ndarray, completed: int) -> float:
    times = sorted(laps[:completed])
    return sum(time - times[0] for time in times) / len(times)


def cases(rng: np.random.Generator, size: int) -> Iterator[Case]:
    def row(name: str, completed: int, filler: float) -> Case:
        laps = rng.uniform(20, 29, size).round(1)
        laps[completed:] = filler
        return Case(name, laps, completed)

    yield row("a row padded with zeros", rng.integers(2, size), 0)
    yield row("a row padded with NaN", rng.integers(2, size), math.nan)
    yield row("a row that holds old times", rng.integers(2, size), 15)
    yield row("a finished race", size, 0)
