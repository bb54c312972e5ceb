# `lax.switch` on the sign.

import jax
import jax.numpy as jnp


def strut_force(compression, velocity):
    laws = [lambda v: 200 * v, lambda v: 60 * jnp.tanh(2 * v)]
    return 900 * compression + jax.lax.switch((velocity >= 0).astype(int), laws, velocity)
