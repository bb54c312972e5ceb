"""A tuple of integers can be hashed and compared, so it can be static."""

from functools import partial

import jax
import jax.numpy as jnp


@partial(jax.jit, static_argnames="shape")
def folded(x, shape):
    return x.reshape(shape)


print(folded(jnp.ones(6), (2, 3)))
