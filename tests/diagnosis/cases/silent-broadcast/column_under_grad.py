import jax
import jax.numpy as jnp


def loss(w, x, y):
    return jnp.mean((y - x @ w) ** 2)  # ! column-meets-vector: (4, 4)


jax.grad(loss)(jnp.ones((2, 1)), jnp.ones((4, 2)), jnp.ones(4))
