# The updated arrays are thrown away.
# Fails: invariants

import jax.numpy as jnp


def descend(altitudes, gradient):
    step = jnp.clip(-0.1 * gradient, -0.5, 0.5)
    step.at[0].set(0.0)
    step.at[-1].set(0.0)
    return altitudes + step
