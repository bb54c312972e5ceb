import jax.numpy as jnp
from jax import random


def sample(key, mu, s):
    return mu + s * random.normal(key, mu.shape)


key = random.key(1)
eps1 = sample(key, jnp.zeros(4), 1.0)
eps2 = sample(key, jnp.ones(4), 2.0)  # ! repeated-key
print((eps1 * eps2).mean())
