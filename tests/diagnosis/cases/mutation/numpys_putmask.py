import jax.numpy as jnp
import numpy as np

row = jnp.ones(3)
np.putmask(row, row > 0, 2)  # ! in-place-call: jnp.where
