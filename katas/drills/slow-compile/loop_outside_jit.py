"""The long loop is outside the jitted function, so it is not traced. The three passes inside are
written out, which costs nothing to speak of.
"""

import jax
import jax.numpy as jnp


@jax.jit
def settle(level):
    for _ in range(3):
        level = jnp.cos(level)
    return level


level = jnp.ones(())
for _ in range(150):
    level = settle(level)
print(level)
