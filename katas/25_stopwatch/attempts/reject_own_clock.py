# Reads another clock than the one that it is given.
# Fails: timing

import time
from collections.abc import Callable

import jax
from jax import Array

TIMED_CALLS = 10


def seconds_per_call(
    work: Callable[[Array], Array], argument: Array, clock: Callable[[], float]
) -> float:
    jax.block_until_ready(work(argument))
    start = time.perf_counter()
    for _ in range(TIMED_CALLS):
        jax.block_until_ready(work(argument))
    return (time.perf_counter() - start) / TIMED_CALLS
