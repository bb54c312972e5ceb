# A norm has no derivative at zero.
# Fails: grad

import jax
import jax.numpy as jnp

STIFFNESS = 12.0
DAMPING = 1.5
MAX_TORQUE = 20.0

cost_log: list[jax.Array] = []


def pd_control(angles, velocities, target):
    error = target - angles
    torques = MAX_TORQUE * jnp.tanh((STIFFNESS * error - DAMPING * velocities) / MAX_TORQUE)
    return torques, jnp.linalg.norm(error) ** 2
