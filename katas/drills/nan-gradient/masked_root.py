"""`where` hides the NaN in the value. On the way back a zero is multiplied by the root's slope,
which is NaN.
"""

import jax
import jax.numpy as jnp


def flow(head):
    root = jnp.sqrt(head)
    return jnp.where(head > 0, root, 0.0)


print(jax.jit(jax.grad(flow))(-1.0))
