from functools import partial

import jax
import jax.numpy as jnp


@partial(jax.jit, static_argnames="exponnent")  # ! static-arguments: "exponent"  # ! cure: @partial(jax.jit, static_argnames="exponent")
def power(x, exponent, **options):
    return x**exponent


power(jnp.ones(2), 2)
