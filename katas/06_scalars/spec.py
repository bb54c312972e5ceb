from collections.abc import Iterator

import jax
import numpy as np

from jaxcrimes.assertion import runtime_assert
from jaxcrimes.course import Case


def oracle(reward: float, online_q: np.ndarray, target_q: np.ndarray) -> float:
    chosen = 0
    for action, value in enumerate(online_q):
        if value > online_q[chosen]:
            chosen = action
    return reward + 0.9 * target_q[chosen]


def cases(rng: np.random.Generator, size: int) -> Iterator[Case]:
    def distinct() -> np.ndarray:
        return (rng.permutation(size) + rng.uniform(0, 0.5, size)).round(1)

    def reward() -> float:
        return round(rng.uniform(-2, 2), 1)

    yield Case("one best action", reward(), distinct(), distinct())
    yield Case("only negative values", reward(), -1 - distinct(), -1 - distinct())
    tied = distinct()
    tied[rng.permutation(size)[:2]] = size + 1
    yield Case("a tie for the best action", reward(), tied, 1 + distinct(), smooth=False)
    yield Case("an untrained network", reward(), np.zeros(size), 1 + distinct(), smooth=False)
    yield Case("a close contest", reward(), distinct() / 10_000, distinct(), smooth=False)


def invariants(
    target: jax.Array, reward: jax.Array, online_q: jax.Array, target_q: jax.Array
) -> None:
    worth = (target - reward) / 0.9
    runtime_assert(
        abs(target_q - worth).min() < 0.01,
        "the target must use one entry of `target_q`, but it values the action at {worth:g}",
        {"worth": worth},
    )
