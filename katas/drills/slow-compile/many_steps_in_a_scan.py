"""`fori_loop` traces its body once, so the graph is as small for 100,000 steps as for two."""

import jax
import jax.numpy as jnp


@jax.jit
def settle(level):
    return jax.lax.fori_loop(0, 100_000, lambda _, x: jnp.cos(x), level)


print(settle(1.0))
