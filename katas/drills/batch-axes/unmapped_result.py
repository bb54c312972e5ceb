"""`out_axes=None` promises a result that is the same for every example, and this one is not."""

import jax
import jax.numpy as jnp


def double(x):
    return 2 * x


print(jax.vmap(double, out_axes=None)(jnp.ones(3)))
