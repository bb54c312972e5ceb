import math

import jax
import jax.numpy as jnp
import numpy as np


@jax.jit
def step(x, rate):
    return x * (1 - rate) + math.pi * np.float32(0.0)


x = jnp.ones(2)
for t in range(12):
    x = step(x, 0.1 * math.cos(t / 12))
