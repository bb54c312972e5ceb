"""-1 counts from the end, as in NumPy, so the first stop is paired with the last."""

import jax
import jax.numpy as jnp


@jax.jit
def round_trip(stops):
    here = jnp.arange(len(stops))
    return stops - stops[here - 1]


print(round_trip(jnp.array([0.0, 2.0, 5.0])))
