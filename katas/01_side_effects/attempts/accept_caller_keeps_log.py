# The caller may keep a log, and `jax.debug.print` is legal.

import jax
import jax.numpy as jnp

cost_log = []


def pd_control(angles, velocities, target):
    error = target - angles
    jax.debug.print("error {}", error)
    return 20 * jnp.tanh(0.6 * error - 0.075 * velocities), jnp.square(error).sum()


if __name__ == "__main__":
    cost_log.append(pd_control(jnp.zeros(2), jnp.zeros(2), jnp.ones(2))[1])
