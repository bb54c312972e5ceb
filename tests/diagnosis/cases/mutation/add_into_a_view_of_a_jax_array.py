import jax.numpy as jnp
import numpy as np

image = np.asarray(jnp.ones(2))  # ! cure: image = np.array(jnp.ones(2))
image += 2  # ! read-only-view: read-only view
