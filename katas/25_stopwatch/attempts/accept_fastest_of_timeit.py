# The fastest of several calls is not the one that compiled.

import timeit
from collections.abc import Callable

import jax
from jax import Array

TIMED_CALLS = 10


def seconds_per_call(
    work: Callable[[Array], Array], argument: Array, clock: Callable[[], float]
) -> float:
    return min(timeit.repeat(lambda: jax.device_get(work(argument)), timer=clock, number=1))
