import jax.numpy as jnp

row = jnp.ones(3)
del row[0]  # ! in-place-method: jnp.delete
