import jax.numpy as jnp

print(jnp.arange(5)[5])  # ! out-of-bounds: index 5 on an axis of size 5
