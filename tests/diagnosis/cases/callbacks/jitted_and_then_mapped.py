import jax
import jax.numpy as jnp
import numpy as np


@jax.jit
def edge(volume):
    return jax.pure_callback(np.cbrt, volume, volume)  # ! mapped-callback: "sequential"  # ! cure: return jax.pure_callback(np.cbrt, volume, volume, vmap_method="sequential")


print(jax.vmap(edge)(jnp.ones(2)))
