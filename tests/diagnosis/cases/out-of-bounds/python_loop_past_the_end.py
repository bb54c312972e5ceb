import jax.numpy as jnp

readings = jnp.arange(4.0)
total = 0.0
for i in range(1, 5):
    total += readings[i]  # ! index-past-the-end
