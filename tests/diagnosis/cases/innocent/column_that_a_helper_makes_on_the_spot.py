import math

import jax
import jax.numpy as jnp
import numpy as np


def column(v):
    return v[:, None]


x = jnp.arange(4.0)
print(jnp.abs(column(x) - x).mean())
