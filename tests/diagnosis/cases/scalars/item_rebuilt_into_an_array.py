import jax
import jax.numpy as jnp


def loss(w):
    parts = [w[0].item() ** 2, w[1] ** 2]  # ! item-under-grad
    return jnp.array(parts).sum()


jax.grad(loss)(jnp.ones(2))
