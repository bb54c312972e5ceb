import jax.numpy as jnp

print(jnp.arange(5)[5])  # ! index-past-the-end: index 5 on an axis of size 5
