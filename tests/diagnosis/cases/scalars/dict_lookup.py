import jax
import jax.numpy as jnp

PRICES = {0: 1.5, 1: 2.0}
jax.vmap(lambda item: PRICES[item])(jnp.arange(2))  # ! python-container: Python container
