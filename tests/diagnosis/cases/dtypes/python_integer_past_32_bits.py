import jax.numpy as jnp

day = 24 * 3600 * 1000
month = 30 * day  # ! origin
print(jnp.arange(3) * month)  # ! integer-too-large: `month` is 2,592,000,000  # ! cure: print(jnp.arange(3) * float(month))
