import jax
import jax.numpy as jnp
from jax import random


@jax.jit
def features(x):
    w = random.normal(random.key(0), (3, 8))
    return jnp.cos(x @ w)


out = [features(b) for b in jnp.arange(12.0).reshape(2, 2, 3)]
