"""A tracer's shape is known while JAX traces, so an `if` on it is ordinary Python. Each shape gets
its own program.
"""

import jax
import jax.numpy as jnp


@jax.jit
def totals(rows):
    if rows.ndim == 1:
        rows = rows[None, :]
    return rows.sum(axis=1)


print(totals(jnp.ones(3)))
