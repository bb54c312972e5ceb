from functools import partial

import jax
import jax.numpy as jnp


@partial(jax.vmap, in_axes=(0, None))
def scale(x, by):
    return x * by


scale(jnp.ones(3), by=2.0)  # ! in-axes-count: Pass `by` by position  # ! cure: scale(jnp.ones(3), 2.0)
