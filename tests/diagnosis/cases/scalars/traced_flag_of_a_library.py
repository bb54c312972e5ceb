import jax
import jax.numpy as jnp


@jax.jit  # ! cure: @jax.jit(static_argnames="backwards")
def ranked(scores, backwards):
    return jnp.sort(scores, descending=backwards)  # ! python-number: the `descending` of `jnp.sort`


ranked(jnp.ones(3), True)
