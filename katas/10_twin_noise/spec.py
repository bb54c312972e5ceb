import math
from collections.abc import Iterator

import numpy as np

from jaxcrimes.course import Case

PARTS = ("x", "y", "heading")


def judge_draws(draws: np.ndarray, pose: np.ndarray) -> str | None:
    errors = (draws - pose) / np.array([0.2, 0.2, 0.05])
    # Each statistic is scaled to a standard deviation of 1, and chance never reaches 7.
    limit = 7 / math.sqrt(len(draws))
    for name, error in zip(PARTS, errors.T, strict=True):
        if np.ptp(error) == 0:
            return f"{name} is always the same. Its noise must be drawn from `key`"
        if not abs(error.mean()) < limit:
            return f"the noise on {name} does not average to zero"
        if abs(error.var() - 1) / math.sqrt(2) > limit:
            return f"the noise on {name} is {error.std():.2f} times as large as it should be"
        if abs(np.mean(abs(error) < 1) - 0.6827) / 0.4654 > limit:
            return f"the noise on {name} is not normal"
    related = abs(np.corrcoef(errors.T) - np.eye(3))
    if related.max() > limit:
        one, other = (PARTS[at] for at in sorted(divmod(related.argmax(), 3)))
        return (
            f"the noise on {one} and that on {other} have a correlation of {related.max():.2f}. "
            "Each needs a random number of its own, and a draw with no shape gives only one"
        )
    return None


def oracle(key: np.ndarray, pose: np.ndarray) -> np.ndarray:
    return pose


def cases(rng: np.random.Generator, size: int) -> Iterator[Case]:
    yield Case(
        "a pose", rng.integers(2**32, size=2, dtype=np.uint32), rng.uniform(-3, 3, 3).round(1)
    )
