import jax.numpy as jnp

row = jnp.ones(3)
batch = row.unsqueeze(0)  # ! torch-shapes: `jnp.expand_dims(row, 0)`  # ! cure: batch = jnp.expand_dims(row, 0)
