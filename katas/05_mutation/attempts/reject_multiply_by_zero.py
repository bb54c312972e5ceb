# Zero times NaN is NaN.
# Fails: invariants

import jax.numpy as jnp


def descend(altitudes, gradient):
    step = jnp.clip(-0.1 * gradient, -0.5, 0.5)
    return altitudes + step.at[0].multiply(0).at[-1].multiply(0)
