"""The first `where` keeps the root away from the bad input, so its slope is finite and the zero
stays zero.
"""

import jax
import jax.numpy as jnp


def flow(head):
    safe = jnp.where(head > 0, head, 1.0)
    return jnp.where(head > 0, jnp.sqrt(safe), 0.0)


print(jax.jit(jax.grad(flow))(-1.0))
