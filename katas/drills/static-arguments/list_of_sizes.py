"""A static argument is a key in the cache of programs, so it must be hashable. A tuple is, and a
list is not.
"""

from functools import partial

import jax
import jax.numpy as jnp


@partial(jax.jit, static_argnames="shape")
def folded(x, shape):
    return x.reshape(shape)


print(folded(jnp.ones(6), [2, 3]))
