import math
from collections.abc import Iterator

import numpy as np

from jaxcrimes.course import Case


def oracle(velocities: np.ndarray) -> np.ndarray:
    return np.array(
        [row * 4 / math.hypot(*row) if math.hypot(*row) > 4 else row for row in velocities]
    )


def cases(rng: np.random.Generator, size: int) -> Iterator[Case]:
    mixed = rng.uniform(-2, 2, (size, 3)).round(1)
    mixed[0] += 7
    yield Case("one fast drone", mixed)
    yield Case("a fast swarm", rng.uniform(3, 9, (size, 3)).round(1))
    yield Case("a hovering swarm", np.zeros((size, 3)))
