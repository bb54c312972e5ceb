"""(2, 1) meets (2, 3), which has the same rank. Each row's mean is stretched along that row
alone.
"""

import jax
import jax.numpy as jnp


@jax.jit
def centred(rows):
    return rows - rows.mean(axis=1, keepdims=True)


print(centred(jnp.arange(6.0).reshape(2, 3)))
