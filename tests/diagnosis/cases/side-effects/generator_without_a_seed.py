import jax
import jax.numpy as jnp
import numpy as np


@jax.jit
def shake(x):
    return x + jnp.asarray(np.random.default_rng().normal())  # ! host-entropy


shake(1.0)
