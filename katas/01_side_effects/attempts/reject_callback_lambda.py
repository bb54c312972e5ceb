# The callback runs on every call, and still changes the list.
# Fails: pure

import jax
import jax.numpy as jnp

STIFFNESS = 12.0
DAMPING = 1.5
MAX_TORQUE = 20.0

cost_log: list[jax.Array] = []


def pd_control(angles, velocities, target):
    error = target - angles
    torques = MAX_TORQUE * jnp.tanh((STIFFNESS * error - DAMPING * velocities) / MAX_TORQUE)
    cost = jnp.sum(error**2)
    jax.debug.callback(lambda c: cost_log.append(c), cost)
    return torques, cost
