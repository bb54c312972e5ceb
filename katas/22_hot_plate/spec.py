from collections.abc import Iterator

import numpy as np

from jaxcrimes.course import Case


def oracle(plate: np.ndarray, heating: np.ndarray) -> tuple[np.ndarray, float]:
    warmed = plate + heating
    for cell in np.ndindex(plate.shape):
        for other in np.ndindex(plate.shape):
            if abs(cell[0] - other[0]) + abs(cell[1] - other[1]) == 1:
                warmed[cell] += 0.2 * (plate[other] - plate[cell])
    return warmed, abs(warmed - plate).max()


def cases(rng: np.random.Generator, size: int) -> Iterator[Case]:
    shape = (size, size + 1)
    for name, sign in (("a heated plate", 1), ("a cooled plate", -1)):
        heating = sign * rng.uniform(2, 9, shape).round(1)
        yield Case(name, rng.uniform(15, 25, shape).round(1), heating)
