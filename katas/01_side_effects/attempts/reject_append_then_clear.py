# Leaves the list as it found it, but uses it on the way.
# Fails: pure

import jax.numpy as jnp

scratch = []


def pd_control(angles, velocities, target):
    scratch.append(jnp.sum((target - angles) ** 2))
    cost = scratch[0]
    scratch.clear()
    return 20 * jnp.tanh(0.6 * (target - angles) - 0.075 * velocities), cost
