import jax
import jax.numpy as jnp
import numpy as np


def middle(row):
    return jax.pure_callback(np.median, row[0], row, vmap_method="expand_dims")  # ! callback-result-shape: "sequential"  # ! cure: return jax.pure_callback(np.median, row[0], row, vmap_method="sequential")


print(jax.jit(jax.vmap(middle))(jnp.ones((2, 3))))
