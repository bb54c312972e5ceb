import jax.numpy as jnp

row = jnp.ones(3)
row.fill(0)  # ! in-place-method: full_like  # ! cure: row = jnp.full_like(row, 0)
