import jax
import jax.numpy as jnp


def loss(w):
    penalty = jnp.sum(w**2).item()  # ! item-under-grad: gradient  # ! cure: penalty = jnp.sum(w**2)
    total = w.sum() + 0.1 * penalty
    return total


jax.value_and_grad(loss)(jnp.ones(2))
