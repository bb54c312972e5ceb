import jax.numpy as jnp
import numpy as np

recalls = [float(jnp.sum(hits) / jnp.sum(hits)) for hits in jnp.array([[1.0], [0.0]])]
print(np.nanmean(recalls))
