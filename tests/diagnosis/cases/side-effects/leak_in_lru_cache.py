import functools

import jax
import jax.numpy as jnp


@functools.lru_cache
def table(n):
    return jnp.arange(n) * 2.0  # ! leaked-tracer: cache


jax.jit(lambda x: x + table(2))(1.0)
jax.jit(lambda x: x * table(2))(1.0)
