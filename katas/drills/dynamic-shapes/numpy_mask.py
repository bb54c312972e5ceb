"""The mask is a NumPy constant, so its values, and with them the result's shape, are known while
JAX traces.
"""

import jax
import jax.numpy as jnp
import numpy as np

WEEKDAYS = np.arange(7) < 5


@jax.jit
def working_hours(hours):
    return hours[WEEKDAYS].sum()


print(working_hours(jnp.full(7, 8.0)))
