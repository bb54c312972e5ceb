"""This makes an entry for every pair, but a million entries are only 4 MB."""

import jax
import jax.numpy as jnp


@jax.jit
def nearest(times):
    gaps = jnp.abs(times[:, None] - times[None, :])
    return jnp.sort(gaps)[:, 1]


print(nearest(jnp.arange(1000.0)).max())
