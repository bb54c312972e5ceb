import jax.numpy as jnp

matrix = jnp.eye(2, dtype=jnp.bfloat16)  # ! origin
inverse = jnp.linalg.inv(matrix)  # ! refused-dtype: `jnp.asarray(matrix, jnp.float32)`  # ! cure: inverse = jnp.linalg.inv(jnp.asarray(matrix, jnp.float32))
