# A cache of constants changes no result.

import jax.numpy as jnp
import numpy as np

GAINS = {}


def gains(joints):
    if joints not in GAINS:
        GAINS[joints] = np.full(joints, 12.0)
    return GAINS[joints]


def pd_control(angles, velocities, target):
    error = target - angles
    demand = gains(len(angles)) * error - 1.5 * velocities
    return 20 * jnp.tanh(demand / 20), jnp.sum(error**2)
