import math
from collections.abc import Iterator

import numpy as np

from jaxcrimes.course import Case

_BEACONS = [(0, 0), (10, 0), (0, 10)]


def oracle(particles: np.ndarray, ranges: np.ndarray) -> tuple:
    fits = [
        math.prod(
            math.exp(-2 * (math.dist(p, b) - r) ** 2) for b, r in zip(_BEACONS, ranges, strict=True)
        )
        for p in particles
    ]
    weights = [fit / sum(fits) for fit in fits]
    return np.average(particles, axis=0, weights=weights), 1 / sum(w * w for w in weights)


def cases(rng: np.random.Generator, size: int) -> Iterator[Case]:
    def cloud(name: str, centre: np.ndarray, width: float) -> Case:
        ranges = np.array([math.dist(robot, beacon) for beacon in _BEACONS]).round(2)
        return Case(name, (centre + rng.uniform(-width, width, (size, 2))).round(2), ranges)

    robot = rng.uniform(1, 2, 2)
    yield cloud("a cloud around the robot", robot, 0.6)
    yield cloud("a robot that is lost", robot + np.array([8.5, 8.5]), 0.05)
