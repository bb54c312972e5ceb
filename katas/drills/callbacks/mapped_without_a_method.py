"""`vmap` cannot tell whether the function takes a batch. `vmap_method="sequential"` would do."""

import jax
import jax.numpy as jnp
import numpy as np


def edge(volume):
    return jax.pure_callback(np.cbrt, volume, volume)


print(jax.vmap(edge)(jnp.array([8.0, 27.0])))
