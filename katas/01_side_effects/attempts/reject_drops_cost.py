# Pure, but the cost is lost.
# Fails: shape

import jax.numpy as jnp


def pd_control(angles, velocities, target):
    return 20 * jnp.tanh(0.6 * (target - angles) - 0.075 * velocities)
