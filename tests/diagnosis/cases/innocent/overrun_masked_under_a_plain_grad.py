import math

import jax
import jax.numpy as jnp
import numpy as np


def loss(table, ids):
    rows = table[ids]
    keep = (ids < 4)[:, None]
    return jnp.sum(jnp.where(keep, rows, 0.0) ** 2)


print(jax.grad(loss)(jnp.ones((4, 2)), jnp.array([0, 4])))
