import jax.numpy as jnp


def dense(weight, bias, xs):
    return xs @ weight + bias  # ! shapes-differ: Transpose `weight`


dense(jnp.ones((4, 3)), jnp.ones(4), jnp.ones((5, 3)))
