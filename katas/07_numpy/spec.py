import cmath
import math
from collections.abc import Iterator

import jax
import jax.numpy as jnp
import numpy as np

from jaxcrimes.assertion import runtime_assert
from jaxcrimes.course import Case


def oracle(angles: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    tip = 0j
    for angle, length in zip(angles[::-1], lengths[::-1], strict=True):
        tip = (tip + length) * cmath.exp(1j * angle)
    return np.array([tip.real, tip.imag])


def cases(rng: np.random.Generator, size: int) -> Iterator[Case]:
    def pose(name: str, widest: float) -> Case:
        angles = rng.uniform(-widest, widest, size).round(2)
        return Case(name, angles, rng.uniform(0.2, 1.5, size).round(2))

    yield pose("a slightly bent arm", 0.5)
    yield pose("a straight arm", 0)
    yield pose("a folded arm", math.pi)
    yield pose("joints that have turned many times", 20)


def invariants(tip: jax.Array, angles: jax.Array, lengths: jax.Array) -> None:
    distance, reach = jnp.linalg.norm(tip), lengths.sum()
    runtime_assert(
        distance <= reach + 1e-3,
        "the arm reaches {reach:g} at most, but its fingertip is {distance:g} away",
        {"reach": reach, "distance": distance},
    )
