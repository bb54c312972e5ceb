import jax.numpy as jnp
from jax import lax


def body(i, xs):
    xs.at[i].set(i)  # ! discarded-update
    return xs


lax.fori_loop(0, 3, body, jnp.zeros(3))
