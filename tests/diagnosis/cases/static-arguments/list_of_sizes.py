from functools import partial

import jax
import jax.numpy as jnp


@partial(jax.jit, static_argnames="sizes")
def pool(x, sizes):
    return [x[:n].sum() for n in sizes]


widths = [1, 2]  # ! origin
pool(jnp.ones(3), widths)  # ! unhashable-static: `tuple(widths)`  # ! cure: pool(jnp.ones(3), tuple(widths))
