"""The answer is right, but tracing writes the body out 400 times, and XLA compiles every copy. The
loop should be a `lax.scan`.
"""

import jax
import jax.numpy as jnp


@jax.jit
def settle(levels):
    for _ in range(400):
        levels = jnp.cos(jnp.cumsum(levels))
    return levels


print(settle(jnp.ones(2)).shape)
