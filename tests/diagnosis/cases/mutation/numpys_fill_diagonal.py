import jax.numpy as jnp
import numpy as np

links = jnp.ones((2, 2))
np.fill_diagonal(links, 0)  # ! in-place-call: jnp.fill_diagonal
