import jax
import jax.numpy as jnp
import numpy as np


@jax.jit
def squares(x):
    out = np.zeros(3)
    for i in range(3):
        out[i] = x[i] ** 2  # ! numpy-array: NumPy array


squares(jnp.ones(3))
