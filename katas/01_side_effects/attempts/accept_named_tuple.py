# A jitted function, a helper, and a NamedTuple in place of the plain tuple.

from typing import NamedTuple

import jax
import jax.numpy as jnp


class Step(NamedTuple):
    torques: jax.Array
    cost: jax.Array


@jax.jit
def saturate(demand):
    return 20 * jnp.tanh(demand / 20)


@jax.jit
def pd_control(angles, velocities, target):
    error = target - angles
    return Step(saturate(12 * error - 1.5 * velocities), error @ error)
