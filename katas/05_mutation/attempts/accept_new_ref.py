# A `Ref` that never leaves the function may be assigned to.

import jax
import jax.numpy as jnp


def descend(altitudes, gradient):
    step = jax.new_ref(jnp.clip(-0.1 * gradient, -0.5, 0.5))
    step[0] = 0.0
    step[-1] = 0.0
    return altitudes + step[...]
