import math
from collections.abc import Iterator

import numpy as np

from jaxcrimes.course import Case


def judge_draws(draws: np.ndarray, *arguments: np.ndarray) -> str | None:
    noise = (draws - oracle(None, *arguments)) / (0.5 * 0.1)
    # Each statistic is scaled to a standard deviation of 1, and chance never reaches 7.
    limit = 7 / math.sqrt(len(draws))
    if noise.std(axis=0).max() < 1e-3:
        return "the step is always the same, so its noise does not come from the key"
    if not abs(noise.mean(axis=0)).max() < limit:
        return "the average step does not follow the gradient on the clipped features"
    if abs(noise.var(axis=0) - 1).max() / math.sqrt(2) > limit:
        return f"the noise is {noise.std():.2f} times as large as it should be"
    if abs(np.mean(abs(noise) < 1) - 0.6827) / 0.4654 > limit:
        return "the noise is not normal"
    if (worst := abs(np.triu(np.corrcoef(noise.T), 1)).max()) > limit:
        return f"the noise on two weights has a correlation of {worst:.2f}"
    return None


def oracle(
    key: np.ndarray | None, weights: np.ndarray, features: np.ndarray, clicked: np.ndarray
) -> np.ndarray:
    """The step without its noise."""
    clipped = features.clip(-3, 3)
    chances = 1 / (1 + np.exp(-clipped @ weights))
    return weights - 0.5 * (chances - clicked) @ clipped / len(clicked)


def cases(rng: np.random.Generator, size: int) -> Iterator[Case]:
    key = rng.integers(2**32, size=2, dtype=np.uint32)
    features, clicked = rng.uniform(-2, 2, (size, 3)).round(1), np.arange(size) % 2 == 1
    # The model is wrong about both outliers, so each pulls hard unless it is clipped.
    features[0, 0], features[1, 1] = rng.integers(8, 12), -rng.integers(8, 12)
    yield Case("a batch with outliers", key, rng.uniform(0.2, 0.6, 3).round(1), features, clicked)
