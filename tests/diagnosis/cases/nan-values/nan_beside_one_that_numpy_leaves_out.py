import jax.numpy as jnp
import numpy as np

yields = jnp.array([2.0, 0.0]) / jnp.array([1.0, 0.0])
print(np.nanmean(np.asarray(yields)))
spread = jnp.sqrt(jnp.array([1.0, -4.0]))  # ! nan-from-finite: sqrt(-4)
print(float(spread.sum()))
