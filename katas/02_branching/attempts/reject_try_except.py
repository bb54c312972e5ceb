# Commits the crime and catches the error.
# Fails: jit

import jax
import jax.numpy as jnp


def strut_force(compression, velocity):
    bump, rebound = 60 * jnp.tanh(2 * velocity), 200 * velocity
    try:
        damping = bump if velocity > 0 else rebound
    except jax.errors.TracerBoolConversionError:
        damping = jnp.where(velocity > 0, bump, rebound)
    return 900 * compression + damping
