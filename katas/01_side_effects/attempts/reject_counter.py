# A counter leaks no tracer, but counts traces and not calls.
# Fails: pure

import jax.numpy as jnp

calls = 0


def pd_control(angles, velocities, target):
    global calls
    calls += 1
    return 20 * jnp.tanh(0.6 * (target - angles) - 0.075 * velocities), jnp.sum(
        (target - angles) ** 2
    )
