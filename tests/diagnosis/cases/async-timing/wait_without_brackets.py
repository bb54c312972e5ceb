import time

import jax.numpy as jnp

matrix = jnp.ones((300, 300))
start = time.perf_counter()
product = matrix @ matrix
product.block_until_ready  # ! clock-stopped-early: named here but not called  # ! cure: product.block_until_ready()
print(time.perf_counter() - start)
