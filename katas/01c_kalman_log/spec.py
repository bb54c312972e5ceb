from collections.abc import Iterator

import numpy as np

from jaxcrimes.course import Case


def oracle(readings: np.ndarray) -> tuple:
    x, v, xx, xv, vv = 0.0, 0.0, 1.0, 0.0, 1.0
    positions, surprises = [], []
    for reading in readings:
        x, xx, xv, vv = x + v / 2, xx + xv + vv / 4 + 0.02, xv + vv / 2, vv + 0.1
        error, total = reading - x, xx + 0.25
        x, v = x + xx * error / total, v + xv * error / total
        xx, xv, vv = xx - xx * xx / total, xv - xx * xv / total, vv - xv * xv / total
        positions.append(x)
        surprises.append(error**2 / total)
    return np.array(positions), np.array(surprises)


def cases(rng: np.random.Generator, size: int) -> Iterator[Case]:
    yield Case("a wandering cart", rng.normal(0, 0.5, size).cumsum().round(1))
    yield Case("a noisy sensor", rng.uniform(-3, 3, size).round(1))
