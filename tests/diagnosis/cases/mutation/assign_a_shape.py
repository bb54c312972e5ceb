import jax.numpy as jnp

row = jnp.ones(3)
row.shape = (3, 1)  # ! in-place-method: .reshape
