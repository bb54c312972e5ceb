import jax.numpy as jnp

laps = jnp.arange(3)
print(f"first {laps[0]}, last {laps[3]}")  # ! index-past-the-end: `laps[3]`
