# The first call is still computing when the clock starts.
# Fails: timing

from collections.abc import Callable

import jax
from jax import Array

TIMED_CALLS = 10


def seconds_per_call(
    work: Callable[[Array], Array], argument: Array, clock: Callable[[], float]
) -> float:
    work(argument)
    start = clock()
    for _ in range(TIMED_CALLS):
        jax.block_until_ready(work(argument))
    return (clock() - start) / TIMED_CALLS
