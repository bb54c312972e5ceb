import jax
import jax.numpy as jnp


def window(signal, start):
    return signal[start : start + 3].sum()  # ! traced-slice: dynamic_slice


jax.vmap(window, (None, 0))(jnp.ones(9), jnp.arange(3))
