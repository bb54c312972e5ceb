"""A function is no array. Mark it static, or wrap it in `jax.tree_util.Partial`."""

import jax
import jax.numpy as jnp


@jax.jit
def layer(x, activation):
    return activation(x)


print(layer(1.0, jnp.tanh))
