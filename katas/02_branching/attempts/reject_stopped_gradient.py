# The right force, with no gradient through the damper.
# Fails: grad

import jax
import jax.numpy as jnp


def strut_force(compression, velocity):
    damping = jnp.where(velocity > 0, 60 * jnp.tanh(2 * velocity), 200 * velocity)
    return 900 * compression + jax.lax.stop_gradient(damping)
