"""`math.sqrt` turns its argument into a Python float first. `jnp.sqrt` works on tracers."""

import math

import jax


@jax.jit
def fall_time(height):
    ratio = 2 * height / 9.81
    return math.sqrt(ratio)


print(fall_time(5.0))
