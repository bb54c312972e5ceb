import jax.numpy as jnp

table = jnp.ones((2, 2))
for row in table:
    row[0] = 0.0
print(table)
