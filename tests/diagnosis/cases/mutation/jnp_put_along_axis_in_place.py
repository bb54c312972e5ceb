import jax.numpy as jnp

row = jnp.ones(3)
jnp.put_along_axis(row, jnp.array([0]), 0.0, 0)  # ! in-place-call: inplace=False
