# `lax.dynamic_update_slice` writes the middle.

import jax
import jax.numpy as jnp


def descend(altitudes, gradient):
    inner = (altitudes - jnp.clip(gradient, -5, 5) / 10)[1:-1]
    return jax.lax.dynamic_update_slice(altitudes, inner, (1,))
