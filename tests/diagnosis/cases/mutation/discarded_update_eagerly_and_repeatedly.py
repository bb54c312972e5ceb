import jax.numpy as jnp

counts = jnp.zeros(3)
for i in range(3):
    counts.at[i].add(1)  # ! discarded-update
