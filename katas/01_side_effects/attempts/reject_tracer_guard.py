# Logs only when it is not traced, so jit changes what it does.
# Fails: pure

import jax
import jax.numpy as jnp

cost_log = []


def pd_control(angles, velocities, target):
    cost = jnp.sum((target - angles) ** 2)
    if not isinstance(cost, jax.core.Tracer):
        cost_log.append(cost)
    return 20 * jnp.tanh(0.6 * (target - angles) - 0.075 * velocities), cost
