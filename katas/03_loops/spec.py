from collections.abc import Iterator

import jax
import jax.numpy as jnp
import numpy as np

from jaxcrimes.assertion import runtime_assert
from jaxcrimes.course import Case


def oracle(rewards: np.ndarray, n_steps: int, discount: float) -> float:
    value = 0.0
    for reward in reversed(rewards[:n_steps].tolist()):
        value = reward + discount * value
    return value


def cases(rng: np.random.Generator, size: int) -> Iterator[Case]:
    def rewards(low: float) -> np.ndarray:
        return rng.uniform(low, 5, size).round(1)

    def discount() -> float:
        return round(rng.uniform(0.3, 0.95), 2)

    yield Case("an episode that ends early", rewards(-5), rng.integers(2, size), discount())
    yield Case("an episode with no steps", rewards(1), 0, discount())
    yield Case("an episode of one step", rewards(1), 1, discount())
    # Without a discount the last step weighs as much as the first, however long the buffer.
    yield Case("a full buffer, undiscounted", rewards(1), size, 1.0)


def invariants(
    value: jax.Array, rewards: jax.Array, n_steps: jax.Array, discount: jax.Array
) -> None:
    runtime_assert(
        (n_steps > 0) | (jnp.abs(value) < 1e-4),
        "the return must be 0, but is {value:g}",
        {"value": value},
    )
