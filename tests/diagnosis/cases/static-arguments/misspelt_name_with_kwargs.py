from functools import partial

import jax
import jax.numpy as jnp


@partial(jax.jit, static_argnames="exponnent")  # ! unused-static-name: "exponent"  # ! cure: @partial(jax.jit, static_argnames="exponent")
def power(x, exponent, **options):
    return x**exponent


power(jnp.ones(2), 2)
