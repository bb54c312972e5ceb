import jax.numpy as jnp
import numpy as np

image = np.asarray(jnp.ones((2, 2)))[0]
image[0] = 2  # ! read-only-view: np.array(x)
