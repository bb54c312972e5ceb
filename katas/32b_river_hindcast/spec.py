from collections.abc import Iterator

import numpy as np

from jaxcrimes.course import Case


def oracle(spills: np.ndarray, river: np.ndarray, measured: np.ndarray) -> float:
    errors = []
    for spill, reading in zip(spills, measured, strict=True):
        for _ in range(24):
            river = river - 0.1 * np.diff(river, prepend=spill) - river / (50 + 50 * river)
        errors.append(river[-1] - reading)
    return np.mean(np.square(errors))


def cases(rng: np.random.Generator, size: int) -> Iterator[Case]:
    spills, river, measured = rng.uniform(1, 5, (3, size)).round(1)
    yield Case("a polluted river", spills, river, measured)
    yield Case("a clean river", spills, 0 * river, measured)
