# A NumPy copy can be assigned to, but not traced.
# Fails: jit

import jax.numpy as jnp
import numpy as np


def descend(altitudes, gradient):
    step = np.array(jnp.clip(-0.1 * gradient, -0.5, 0.5))
    step[0] = step[-1] = 0.0
    return altitudes + step
