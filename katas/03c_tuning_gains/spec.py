from collections.abc import Iterator

import numpy as np

from jaxcrimes.course import Case


def oracle(gains: np.ndarray, targets: np.ndarray, horizon: int) -> float:
    position, velocity, costs = 0.0, 0.0, []
    for target in targets[:horizon]:
        force = gains[0] * (target - position) - gains[1] * velocity
        velocity = 0.95 * velocity + force / 10
        position += velocity / 10
        costs.append((position - target) ** 2 + force**2 / 100)
    return np.mean(costs)


def cases(rng: np.random.Generator, size: int) -> Iterator[Case]:
    def rollout(name: str, horizon: int) -> Case:
        return Case(name, rng.uniform(1, 6, 2).round(1), rng.uniform(-2, 2, size).round(1), horizon)

    yield rollout("a short horizon", rng.integers(2, size))
    yield rollout("a single step", 1)
    yield rollout("the whole reference", size)
