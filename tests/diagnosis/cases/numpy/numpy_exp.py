import jax
import jax.numpy as jnp
import numpy as np


@jax.jit
def decay(t):
    return np.exp(-t)  # ! numpy-function: Use `jax.numpy`  # ! cure: return jnp.exp(-t)


decay(1.0)
