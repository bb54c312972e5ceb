"""The table of all pairs is what is wanted, and `[:, None]` says so."""

import jax
import jax.numpy as jnp


@jax.jit
def gaps(times):
    return times[:, None] - times


print(gaps(jnp.array([1.0, 4.0])))
