"""`np.sum` only calls its argument's own `.sum`, which a tracer has. It works by luck: `np.sin`
would not.
"""

import jax
import jax.numpy as jnp
import numpy as np


@jax.jit
def total(x):
    return np.sum(x)


print(total(jnp.ones(3)))
