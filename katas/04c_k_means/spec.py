import math
from collections.abc import Iterator

import numpy as np

from jaxcrimes.course import Case


def oracle(points: np.ndarray, centres: np.ndarray) -> tuple:
    clusters: list[list[np.ndarray]] = [[] for _ in centres]
    for point in points:
        clusters[min(range(3), key=lambda k: math.dist(point, centres[k]))].append(point)
    moved = [
        sum(members) / len(members) if members else centres[k] for k, members in enumerate(clusters)
    ]
    return np.array(moved), np.mean([min(math.dist(p, c) ** 2 for c in moved) for p in points])


def cases(rng: np.random.Generator, size: int) -> Iterator[Case]:
    def layout(name: str, occupied: int) -> Case:
        # Sites lie far apart, so that no point is torn between two centres.
        centres = (np.array([[0, 0], [10, 2], [3, 11]]) + rng.uniform(-1, 1, (3, 2))).round(1)
        homes = rng.permutation(3)[np.arange(size) % occupied]
        return Case(name, (centres[homes] + rng.uniform(-2, 2, (size, 2))).round(1), centres)

    yield layout("three occupied clusters", 3)
    yield layout("an empty cluster", 2)
    yield layout("a single crowd", 1)
