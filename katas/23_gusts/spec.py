import math
from collections.abc import Iterator

import numpy as np

from jaxcrimes.course import Case


def judge_draws(draws: np.ndarray, velocities: np.ndarray) -> str | None:
    gusts = draws - velocities
    # Both are uniform from 0 to 1 if the answer is right.
    speeds = np.hypot(gusts[..., 0], gusts[..., 1]) / 3
    directions = np.arctan2(gusts[..., 1], gusts[..., 0]) / (2 * math.pi) % 1
    # Chance does not reach either limit once in a billion gradings.
    root, evenly = math.sqrt(len(draws)), np.linspace(0, 1, len(draws))[:, None]
    for name, shares in (("speeds", speeds), ("directions", directions)):
        if not abs(np.sort(shares, axis=0) - evenly).max() < 3.6 / root:
            return f"the {name} of a drone's gusts are not uniform over their range"
    correlations = np.corrcoef(np.hstack([speeds, directions]).T)
    if (worst := abs(np.triu(correlations, 1)).max()) > 7 / root:
        return f"the gusts are not independent: two parts have a correlation of {worst:.2f}"
    return None


def oracle(key: np.ndarray, velocities: np.ndarray) -> np.ndarray:
    return velocities


def cases(rng: np.random.Generator, size: int) -> Iterator[Case]:
    key = rng.integers(2**32, size=2, dtype=np.uint32)
    yield Case("a swarm", key, rng.uniform(-5, 5, (size, 2)).round(1))
