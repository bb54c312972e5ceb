"""The call returns as soon as the work is queued, so this times the queueing. Wait with
`.block_until_ready()`.
"""

import time

import jax
import jax.numpy as jnp

square, m = jax.jit(lambda m: m @ m), jnp.ones((500, 500))
square(m).block_until_ready()
start = time.perf_counter()
result = square(m)
print(time.perf_counter() - start)
