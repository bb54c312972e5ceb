import jax
import jax.numpy as jnp


def loss(table, ids):
    return table[ids].sum()  # ! index-past-the-end


jax.grad(loss)(jnp.ones((5, 2)), jnp.array([1, 5]))
