import math
from collections.abc import Iterator

import jax
import jax.numpy as jnp
import numpy as np

from jaxcrimes.assertion import runtime_assert
from jaxcrimes.course import Case


def oracle(measured: np.ndarray, predicted: np.ndarray) -> float:
    score = 0.0
    for reading, prediction in zip(measured, predicted, strict=True):
        if math.isfinite(reading):
            score -= 2 * (reading - prediction) ** 2
    return score


def cases(rng: np.random.Generator, size: int) -> Iterator[Case]:
    def scan(name: str, faults: list[float], reach: float = 9) -> Case:
        measured, predicted = rng.uniform(0.5, reach, (2, size)).round(1)
        measured[rng.permutation(size)[: len(faults)]] = faults
        return Case(name, measured, predicted)

    def some() -> int:
        return int(rng.integers(1, size - 1))

    yield scan("a scan with dropouts", [math.nan] * some())
    yield scan("a clean scan", [])
    yield scan("beams that hit nothing", [math.inf] * some())
    yield scan("beams that are too close", [-math.inf] * some())
    yield scan("a blind scan", list(rng.choice([math.nan, math.inf, -math.inf], size)))
    yield scan("a reading of exactly zero in a large hall", [0.0, math.nan], reach=300)


def invariants(score: jax.Array, measured: jax.Array, predicted: jax.Array) -> None:
    runtime_assert(
        jnp.isfinite(score),
        "a bad beam must not spoil the score, but the score is {score:g}",
        {"score": score},
    )
