import itertools
from collections.abc import Iterator

import numpy as np

from jaxcrimes.course import Case


def is_valid(start: float, currents: np.ndarray) -> bool:
    return bool(oracle(start, currents)[1] <= 80)


def oracle(start: float, currents: np.ndarray) -> tuple:
    temperatures = list(
        itertools.accumulate(currents, lambda t, i: 0.9 * t + 2 + i * i, initial=start)
    )
    steps = next((n for n, t in enumerate(temperatures) if t > 80), len(currents))
    return steps, temperatures[steps]


def cases(rng: np.random.Generator, size: int) -> Iterator[Case]:
    def run(name: str, surge_at: int | None) -> Case:
        # Gentle currents settle below 60 degrees, and a surge adds 64 or more.
        currents = rng.uniform(0, 2, size).round(1)
        if surge_at is not None:
            currents[surge_at] = round(rng.uniform(8, 8.2), 1)
        return Case(name, round(rng.uniform(20, 24), 1), currents)

    yield run("gentle currents", None)
    yield run("a surge on the way", rng.integers(1, size - 1))
    yield run("a surge at once", 0)
    yield run("a surge on the last step", size - 1)
