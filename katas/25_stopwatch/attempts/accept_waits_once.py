# Calls run in order, so it is enough to fetch a number from the last.

from collections.abc import Callable

import jax
from jax import Array

TIMED_CALLS = 10


def seconds_per_call(
    work: Callable[[Array], Array], argument: Array, clock: Callable[[], float]
) -> float:
    jax.block_until_ready(work(argument))
    start = clock()
    results = [work(argument) for _ in range(TIMED_CALLS)]
    float(results[-1].sum())
    return (clock() - start) / TIMED_CALLS
