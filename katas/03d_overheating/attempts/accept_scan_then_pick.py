# Every step is run, and the first hot one is picked afterwards.

import jax
import jax.numpy as jnp
from jax import Array

from jaxcrimes.assertion import runtime_assert

LIMIT = 80.0
AMBIENT = 20.0


def heat(temperature: Array, current: Array) -> Array:
    return temperature + current**2 - 0.1 * (temperature - AMBIENT)


def run_motor(start, currents):
    _, Ts = jax.lax.scan(lambda T, i: (heat(T, i),) * 2, start, currents)
    hot = Ts > LIMIT
    last = jnp.where(hot.any(), hot.argmax(), len(currents) - 1)
    runtime_assert(~hot.any(), "hot")
    return last + 1, Ts[last]
