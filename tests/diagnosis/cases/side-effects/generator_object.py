import jax
import jax.numpy as jnp
import numpy as np

rng = np.random.default_rng(0)


@jax.jit
def jitter(x):
    noise = rng.normal(size=2)  # ! host-generator: jax.random
    return x + noise


jitter(jnp.ones(2))
