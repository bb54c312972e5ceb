from functools import partial

import jax
import jax.numpy as jnp


@partial(jax.jit, static_argnames="rows, columns")  # ! no-such-static: ("rows", "columns")  # ! cure: @partial(jax.jit, static_argnames=("rows", "columns"))
def grid(x, rows, columns):
    return x.reshape(rows, columns)


grid(jnp.ones(4), 2, 2)
