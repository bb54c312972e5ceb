import jax
import jax.numpy as jnp
from jax import random

key = random.key(0)
params = {"a": jnp.ones(3), "b": jnp.ones(3)}
noisy = jax.tree.map(lambda p: p + random.normal(key, p.shape), params)  # ! repeated-key
