import jax
import jax.numpy as jnp


def measure(w):
    error = jnp.sum(w**2)
    return error, error.item()  # ! not: item-under-grad


def loss(w):
    error, number = measure(w)
    print(number)
    return error


jax.grad(loss)(jnp.ones(2))
