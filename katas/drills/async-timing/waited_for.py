"""The first call compiles, and the second is waited for before the clock is read."""

import time

import jax
import jax.numpy as jnp

square, m = jax.jit(lambda m: m @ m), jnp.ones((500, 500))
square(m).block_until_ready()
start = time.perf_counter()
result = square(m).block_until_ready()
print(time.perf_counter() - start)
