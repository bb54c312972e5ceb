# `&` binds before `<`.
# Fails: eager

import jax
from jax import Array

from jaxcrimes.assertion import runtime_assert

LIMIT = 80.0
AMBIENT = 20.0


def heat(temperature: Array, current: Array) -> Array:
    return temperature + current**2 - 0.1 * (temperature - AMBIENT)


def run_motor(start, currents):
    step, T = jax.lax.while_loop(
        lambda c: c[0] < len(currents) & c[1] <= LIMIT,
        lambda c: (c[0] + 1, heat(c[1], currents[c[0]])),
        (0, start),
    )
    runtime_assert(T <= LIMIT, "hot")
    return step, T
