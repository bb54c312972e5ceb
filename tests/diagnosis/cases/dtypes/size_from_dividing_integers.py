import jax.numpy as jnp

samples, width = 12, 4
rows = samples / width  # ! float-for-integer: `samples // width`  # ! cure: rows = samples // width
grid = jnp.zeros((rows, width))  # ! origin
