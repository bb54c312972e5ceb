import jax.numpy as jnp
import numpy as np

image = np.asarray(jnp.ones(2))
image += 2  # ! mutation: read-only view
