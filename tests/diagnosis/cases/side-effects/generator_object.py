import jax
import jax.numpy as jnp
import numpy as np

rng = np.random.default_rng(0)


@jax.jit
def jitter(x):  # ! cure: def jitter(x, key):
    noise = rng.normal(size=2)  # ! host-generator: jax.random  # ! cure: noise = jax.random.normal(key, (2,))
    return x + noise


jitter(jnp.ones(2))  # ! cure: jitter(jnp.ones(2), jax.random.key(0))
