# Has the host do the appending.
# Fails: pure

import jax
import jax.numpy as jnp

cost_log = []


def pd_control(angles, velocities, target):
    cost = jnp.sum((target - angles) ** 2)
    jax.debug.callback(cost_log.append, cost)
    return 20 * jnp.tanh(0.6 * (target - angles) - 0.075 * velocities), cost
