import jax.numpy as jnp

times = jnp.ones(10_000_000)
table = jnp.outer(times, times)  # ! failed-allocation: 400,000,000,000,000 bytes
scaled = jnp.exp(table)
print(float(scaled.sum()))
