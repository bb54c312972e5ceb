import math

import jax
import jax.numpy as jnp
import numpy as np


def safe(v):
    if math.isnan(v):
        v = 0.0
    return v


print(safe(2.0))
r = jnp.arccos(jnp.array([0.5, 1.0001]))  # ! nan-from-finite
print(f"{float(r.sum()):.2f}")
