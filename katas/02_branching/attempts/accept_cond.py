# `lax.cond` with one function for each law.

import jax
import jax.numpy as jnp


def strut_force(compression, velocity):
    damping = jax.lax.cond(
        velocity > 0, lambda v: 60 * jnp.tanh(2 * v), lambda v: 200 * v, velocity
    )
    return 900 * compression + damping
