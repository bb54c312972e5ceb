import jax.numpy as jnp
import numpy as np
from jax import random


def estimate(key, n):
    p = random.uniform(key, (n, 2))
    return 4 * jnp.mean((p**2).sum(1) < 1)


key = random.key(0)
out = []
for trial in range(4):
    out.append(estimate(key, 100))  # ! repeated-key
print(np.std(out))
