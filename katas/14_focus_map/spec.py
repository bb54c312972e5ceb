from collections.abc import Iterator

import numpy as np

from jaxcrimes.course import Case


def oracle(photo: np.ndarray) -> np.ndarray:
    def score(tile: np.ndarray) -> float:
        darkest, *_, brightest = sorted(tile.flat)
        return (brightest - darkest) / (brightest + darkest)

    return np.array([[score(tile) for tile in np.hsplit(half, 2)] for half in np.vsplit(photo, 2)])


def cases(rng: np.random.Generator, size: int) -> Iterator[Case]:
    shape = (2 * size, 2 * size + 2)
    yield Case("a landscape", rng.uniform(1, 9, shape).round(1))
    yield Case("a blank wall", np.full(shape, rng.uniform(1, 9)).round(1))
