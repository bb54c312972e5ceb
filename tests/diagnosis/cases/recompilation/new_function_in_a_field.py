from collections.abc import Callable

import equinox as eqx
import jax
import jax.numpy as jnp


class Valve(eqx.Module):
    gain: jax.Array
    curve: Callable

    def __init__(self, gain):
        self.gain = jnp.asarray(gain)
        self.curve = lambda opening: opening**2  # ! origin  # ! cure: self.curve = jnp.square


@eqx.filter_jit
def flow(valve, opening):
    return valve.gain * valve.curve(opening)


for size in range(10):
    valve = Valve(0.5 * size)
    for _ in range(4):
        flow(valve, jnp.ones(2))  # ! changing-static-value: `valve.curve` is a new function
