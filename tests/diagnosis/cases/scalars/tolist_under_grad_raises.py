import jax
import jax.numpy as jnp


def loss(w):
    return sum(v**2 for v in w.tolist())  # ! python-number


jax.grad(loss)(jnp.ones(2))
