import math
from collections.abc import Iterator

import jax
import numpy as np

from jaxcrimes.assertion import runtime_assert
from jaxcrimes.course import Case


def oracle(angles: np.ndarray, velocities: np.ndarray, target: np.ndarray) -> tuple:
    torques, cost = [], 0.0
    for angle, velocity, goal in zip(angles, velocities, target, strict=True):
        torques.append(20 * math.tanh(0.6 * (goal - angle) - 0.075 * velocity))
        cost += (goal - angle) ** 2
    return np.array(torques), cost


def cases(rng: np.random.Generator, size: int) -> Iterator[Case]:
    def joints(spread: float) -> np.ndarray:
        return rng.uniform(-spread, spread, size).round(2)

    yield Case("an arm in motion", joints(1), joints(2), joints(1))
    pose = joints(3)
    yield Case("an arm at rest on its target", pose, np.zeros(size), pose)
    yield Case("an arm far from its target", joints(3), joints(9), joints(3))


def invariants(result: tuple, angles: jax.Array, velocities: jax.Array, target: jax.Array) -> None:
    torques, cost = result
    strongest = abs(torques).max()
    runtime_assert(
        strongest <= 20.001, "no torque may exceed 20, but one is {torque:g}", {"torque": strongest}
    )
    runtime_assert(cost >= -1e-4, "the cost may not be negative, but is {cost:g}", {"cost": cost})
