"""Iterating over a traced array is allowed, since its length is known. But each of the 250 rows
adds operations of its own to the graph. `jax.vmap` adds them once.
"""

import jax
import jax.numpy as jnp


@jax.jit
def spreads(table):
    return jnp.stack([row.max() - row.min() for row in table])


print(spreads(jnp.ones((250, 4))).sum())
