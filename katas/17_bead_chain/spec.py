import math
from collections.abc import Iterator

import numpy as np

from jaxcrimes.course import Case


def oracle(beads: np.ndarray, rest_length: float) -> tuple[np.ndarray, np.ndarray]:
    energies, forces = [], np.zeros_like(beads)
    for left in range(len(beads) - 1):
        length = math.dist(beads[left], beads[left + 1])
        stretch = length - rest_length
        energies.append(stretch**2 * (2 + stretch**2) / 4)
        pull = (stretch + stretch**3) * (beads[left + 1] - beads[left]) / length
        forces[left] += pull
        forces[left + 1] -= pull
    return np.array(energies), forces


def cases(rng: np.random.Generator, size: int) -> Iterator[Case]:
    def chain() -> np.ndarray:
        return rng.uniform([0.6, -1], [1.5, 1], (size, 2)).cumsum(axis=0).round(1)

    yield Case("a stretched chain", chain(), round(rng.uniform(0.1, 0.4), 2))
    yield Case("a squeezed chain", chain(), round(rng.uniform(2, 3), 2))
