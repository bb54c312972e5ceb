import jax.numpy as jnp
import numpy as np

links = jnp.ones((2, 2))
np.fill_diagonal(links, 0)  # ! mutation: jnp.fill_diagonal
