"""To sort the gaps, XLA needs all of them at once, which is 400 TB. The call returns before it has
run, so the error may come out of a later line than the one at fault.
"""

import jax
import jax.numpy as jnp


@jax.jit
def nearest(times):
    gaps = jnp.abs(times[:, None] - times[None, :])
    return jnp.sort(gaps)[:, 1]


print(nearest(jnp.ones(10_000_000)).mean())
