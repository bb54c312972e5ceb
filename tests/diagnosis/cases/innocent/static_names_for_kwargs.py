from functools import partial

import jax
import jax.numpy as jnp


def inner(x, order=1):
    return x**order


@partial(jax.jit, static_argnames=("order", "axis"))
def outer(x, orders=0, **options):
    return inner(x, **options) + orders


outer(jnp.ones(2))
outer(jnp.ones(2), order=2)
