import jax
from jax import random


@jax.jit
def point(key):
    x = random.normal(key)
    y = random.normal(key)  # ! repeated-key
    return x, y


point(random.PRNGKey(0))
