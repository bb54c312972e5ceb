import math

import jax
import jax.numpy as jnp
import numpy as np


def step(x, i):
    return jnp.where(i < 4, x[i], 0.0)


print(jax.jit(step, donate_argnums=0)(jnp.arange(4.0), jnp.arange(1, 5)))
