# Keeps one branch.
# Fails: values

import jax.numpy as jnp


def strut_force(compression, velocity):
    return 900 * compression + 60 * jnp.tanh(2 * velocity)
