import jax
import jax.numpy as jnp
import numpy as np

jax.jit(lambda x: np.where(x > 0, x, 0))(jnp.ones(2))  # ! numpy-function
