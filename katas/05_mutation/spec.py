import math
from collections.abc import Iterator

import jax
import numpy as np

from jaxcrimes.assertion import runtime_assert
from jaxcrimes.course import Case


def oracle(altitudes: np.ndarray, gradient: np.ndarray) -> np.ndarray:
    route = altitudes.tolist()
    for waypoint in range(1, len(route) - 1):
        route[waypoint] -= max(-5, min(5, gradient[waypoint])) / 10
    return np.array(route)


def cases(rng: np.random.Generator, size: int) -> Iterator[Case]:
    def route() -> np.ndarray:
        return rng.uniform(0, 30, size).round(1)

    def gradient(steepest: float, ends: tuple[float, float] | None = None) -> np.ndarray:
        slopes = (rng.uniform(1, steepest, size) * rng.choice([-1, 1], size)).round(1)
        if ends:
            slopes[0], slopes[-1] = ends
        return slopes

    yield Case("a gentle gradient", route(), gradient(4))
    yield Case("a steep gradient", route(), gradient(40))
    yield Case("NaN at both ends", route(), gradient(4, (math.nan, math.nan)))
    yield Case("infinities at the ends", route(), gradient(9, (math.inf, -math.inf)))
    level, slope = np.full(size, route()[0]), np.full(size, gradient(4)[0])
    yield Case("a level route with one slope throughout", level, slope)


def invariants(moved: jax.Array, altitudes: jax.Array, gradient: jax.Array) -> None:
    for end, index in (("first", 0), ("last", -1)):
        runtime_assert(
            abs(moved[index] - altitudes[index]) < 1e-3,
            f"the {end} waypoint must stay at {{before:g}}, but it moved to {{after:g}}",
            {"before": altitudes[index], "after": moved[index]},
        )
