import jax.numpy as jnp
import numpy as np

np.random.shuffle(jnp.arange(3))  # ! item-assignment
