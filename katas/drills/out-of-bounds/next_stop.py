"""Index 3 is past the end. JAX raises nothing and reads the last element, so the last leg is 0."""

import jax
import jax.numpy as jnp


@jax.jit
def legs(stops):
    here = jnp.arange(len(stops))
    return stops[here + 1] - stops


print(legs(jnp.array([0.0, 2.0, 5.0])))
