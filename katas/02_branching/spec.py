import math
from collections.abc import Iterator

import jax
import numpy as np

from jaxcrimes.assertion import runtime_assert
from jaxcrimes.course import Case


def oracle(compression: float, velocity: float) -> float:
    if velocity <= 0:
        return 900 * compression + 200 * velocity
    return 900 * compression + 60 * math.tanh(2 * velocity)


def cases(rng: np.random.Generator, size: int) -> Iterator[Case]:
    def between(low: float, high: float) -> float:
        return round(rng.uniform(low, high), 3)

    yield Case("a bump", between(0, 0.2), between(0.1, 1))
    yield Case("a rebound", between(0, 0.2), between(-1, -0.1))
    yield Case("a wheel at rest", between(0, 0.2), 0.0, smooth=False)
    yield Case("a slow bump on a stretched strut", between(-0.2, 0), between(0.002, 0.05))
    yield Case("a slow rebound on a stretched strut", between(-0.2, 0), between(-0.05, -0.002))
    yield Case("a hard landing", between(0, 0.3), between(2, 12))
    yield Case("a wheel that drops into a hole", between(0, 0.3), between(-12, -2))


def invariants(force: jax.Array, compression: jax.Array, velocity: jax.Array) -> None:
    damping = force - 900 * compression
    runtime_assert(
        damping <= 60.05,
        "the relief valve caps the damping force at 60, but it is {damping:g}",
        {"damping": damping},
    )
    runtime_assert(
        damping * velocity >= -0.01,
        "a damper only resists motion, but it gives {damping:g} at velocity {velocity:g}",
        {"damping": damping, "velocity": velocity},
    )
