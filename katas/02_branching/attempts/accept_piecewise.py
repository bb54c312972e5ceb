# `jnp.piecewise`.

import jax.numpy as jnp


def strut_force(compression, velocity):
    laws = [lambda v: 60 * jnp.tanh(2 * v), lambda v: 200 * v]
    return 900 * compression + jnp.piecewise(velocity, [velocity > 0], laws)
