import jax.numpy as jnp

total, step = jnp.zeros(2), jnp.ones(2)
total.add_(step)  # ! torch-in-place: `total = total + step`  # ! cure: total = total + step
