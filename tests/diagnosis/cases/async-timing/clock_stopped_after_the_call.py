import time

import jax
import jax.numpy as jnp

square = jax.jit(lambda m: m @ m)
m = jnp.ones((8, 8))
square(m).block_until_ready()
start = time.perf_counter()
result = square(m)  # ! origin  # ! cure: result = jax.block_until_ready(square(m))
print(result.shape, time.perf_counter() - start)  # ! clock-stopped-early: `square(m)`
result.block_until_ready()
