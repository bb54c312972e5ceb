import jax
import jax.numpy as jnp
import numpy as np

PRICES = np.array([1.5, 2.0])  # ! cure: PRICES = jnp.asarray(np.array([1.5, 2.0]))


@jax.jit
def price(item):
    return PRICES[item]  # ! numpy-array: `jnp.asarray`


price(1)
