import jax.numpy as jnp

x = jnp.array([3.0, 1.0])
x.sort()  # ! discarded-update  # ! cure: x = x.sort()
