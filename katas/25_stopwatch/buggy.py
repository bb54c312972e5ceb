import time
from collections.abc import Callable

import jax
import jax.numpy as jnp
from jax import Array

TIMED_CALLS = 10


def seconds_per_call(
    work: Callable[[Array], Array], argument: Array, clock: Callable[[], float]
) -> float:
    """Return how long one call takes, once it has been compiled."""
    jax.block_until_ready(work(argument))
    start = clock()
    for _ in range(TIMED_CALLS):
        work(argument)
    return (clock() - start) / TIMED_CALLS


if __name__ == "__main__":
    example = jnp.ones((1000, 1000)), time.perf_counter
    print("eagerly:", seconds_per_call(lambda m: m @ m, *example))
    print("under jit:", seconds_per_call(jax.jit(lambda m: m @ m), *example))
