from collections.abc import Iterator

import jax
import numpy as np

from jaxcrimes.assertion import runtime_assert
from jaxcrimes.course import Case


def oracle(weight: float, allowance: float) -> float:
    """The right result, in plain Python. A handout has its results, and not its code."""
    return 2 * weight + (5 if weight > allowance else 0)


def cases(rng: np.random.Generator, size: int) -> Iterator[Case]:
    """One case for each way to be wrong. Values come from `rng`, so none can be memorised."""
    allowance = round(rng.uniform(5, 30), 1)
    yield Case("a light parcel", round(allowance * rng.uniform(0.1, 0.9), 1), allowance)
    yield Case("a heavy parcel", round(allowance * rng.uniform(1.1, 3), 1), allowance)
    yield Case("a parcel right at the allowance", allowance, allowance, smooth=False)


def invariants(price: jax.Array, weight: jax.Array, allowance: jax.Array) -> None:
    """What holds of any right result. A broken one tells more than a wrong number does."""
    runtime_assert(price > 0, "the price must be above 0, but is {price:g}", {"price": price})
