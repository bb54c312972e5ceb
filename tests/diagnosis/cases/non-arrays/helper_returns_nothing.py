import jax.numpy as jnp


def hidden(x):  # ! list-as-array: returns nothing
    x = 2 * x


h = hidden(jnp.ones(2))
jnp.tanh(h)
