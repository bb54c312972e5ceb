from collections.abc import Iterator

import numpy as np

from jaxcrimes.course import Case

Batch = tuple[np.ndarray, np.ndarray]


def oracle(weights: np.ndarray, batches: list[Batch]) -> tuple[float, int]:
    errors = [abs((weather @ weights).clip(0) - power) for weather, power in batches]
    means = [float(each.mean()) for each in errors]
    return np.concatenate(errors).mean(), means.index(max(means))


def cases(rng: np.random.Generator, size: int) -> Iterator[Case]:
    weights = rng.uniform(-0.5, 1, 3).round(1)

    def batch(length: int, miss: float) -> Batch:
        weather = rng.uniform(0, 2, (length, 3)).round(1)
        return weather, ((weather @ weights).clip(0) + miss + rng.uniform(0, 0.5, length)).round(2)

    # The misses are whole numbers apart, so that rounding cannot decide which batch is worst.
    full = [batch(3, miss) for miss in rng.permutation(size - 1) + 1]
    yield Case("a short last batch that is the best", weights, [*full, batch(1, 0)])
    yield Case("a short last batch that is the worst", weights, [*full, batch(1, size)])
    worst = batch(3, size)
    yield Case("a tie", weights, [*full[2:], worst, worst, batch(1, 0)])
