from functools import partial

import jax.numpy as jnp
from jax import lax


def step(scale, total, x):
    return total + scale * x  # ! scan-result: `total + scale * x, None`  # ! cure: return total + scale * x, None


lax.scan(partial(step, 2.0), 0.0, jnp.ones(3))
