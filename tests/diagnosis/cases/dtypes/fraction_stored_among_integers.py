import jax.numpy as jnp

counts = jnp.array([3, 4])  # ! origin  # ! cure: counts = jnp.array([3, 4], dtype=float)
for i in range(2):
    counts = counts.at[i].set(counts[i] / 2)  # ! fraction-dropped: 1.5 is stored as 1
