# ! gets: jnp.where(rises, x + 1, x - 1)
import time

import jax
import jax.numpy as jnp


@jax.jit
def move(x, rises):
    if rises:
        return x + 1
    return x - 1


def main():
    print(time.perf_counter_ns() % 10**6)
    try:
        assert move(1.0, True) == 2
    except TypeError as error:
        raise RuntimeError("it failed") from error
    assert move(1.0, jnp.ones(()) > 1) == 0


main()
