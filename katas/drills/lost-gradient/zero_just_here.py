"""The gradient is zero at this load, and not at a load above the limit. The comparison only picks
between two paths.
"""

import jax
import jax.numpy as jnp


def penalty(load):
    return jnp.where(load > 5.0, (load - 5.0) ** 2, 0.0)


print(jax.jit(jax.grad(penalty))(3.0))
