import jax.numpy as jnp

tolls = jnp.array([4.0, 2.0, 9.0])
paid = tolls[jnp.array([1, 3])]  # ! index-past-the-end: index 3
print(jnp.where(paid < 5, paid, 5.0))
