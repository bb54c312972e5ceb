import jax
import jax.numpy as jnp
import numpy as np


@jax.jit
def shake(x):  # ! cure: def shake(x, key):
    return x + jnp.asarray(np.random.default_rng().normal())  # ! host-entropy  # ! cure: return x + jax.random.normal(key)


shake(1.0)  # ! cure: shake(1.0, jax.random.key(0))
