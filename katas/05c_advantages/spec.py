from collections.abc import Iterator

import numpy as np

from jaxcrimes.course import Case


def oracle(rewards: np.ndarray, values: np.ndarray, done: np.ndarray) -> tuple:
    returns, later = [], values[-1]
    for t in range(len(rewards) - 1, -1, -1):
        later = rewards[t] + (0 if done[t] else 0.18 * values[t + 1] + 0.72 * later)
        returns.append(later)
    return np.array(returns[::-1]) - values[:-1], np.array(returns[::-1])


def cases(rng: np.random.Generator, size: int) -> Iterator[Case]:
    def rollout(name: str, done: np.ndarray) -> Case:
        return Case(
            name, rng.uniform(-2, 2, size).round(1), rng.uniform(-3, 3, size + 1).round(1), done
        )

    yield rollout("one long episode", np.zeros(size, bool))
    yield rollout("an episode that ends on the way", np.arange(size) == rng.integers(size - 1))
