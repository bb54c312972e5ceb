# `jnp.select`, with a runtime assertion beside it.

import jax.numpy as jnp

from jaxcrimes.assertion import runtime_assert


def strut_force(compression, velocity):
    runtime_assert(jnp.isfinite(velocity), "the velocity is {v}", {"v": velocity})
    damping = jnp.select([velocity > 0], [60 * jnp.tanh(2 * velocity)], 200 * velocity)
    return 900 * compression + damping
