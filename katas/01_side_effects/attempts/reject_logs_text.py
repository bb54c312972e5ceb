# Text holds no tracer, but is still written once.
# Fails: pure

import jax.numpy as jnp

cost_log = []


def pd_control(angles, velocities, target):
    cost = jnp.sum((target - angles) ** 2)
    cost_log.append(str(cost))
    return 20 * jnp.tanh(0.6 * (target - angles) - 0.075 * velocities), cost
