# The input was ready all along.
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
    for _ in range(TIMED_CALLS):
        work(argument.block_until_ready())
    return (clock() - start) / TIMED_CALLS
