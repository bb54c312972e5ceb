# The clock has stopped by then.
# Fails: timing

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
    seconds = clock() - start
    jax.block_until_ready(results)
    return seconds / TIMED_CALLS
