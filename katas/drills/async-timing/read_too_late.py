"""The result is waited for, but only after the clock has been read."""

import time

import jax
import jax.numpy as jnp

square, m = jax.jit(lambda m: m @ m), jnp.ones((500, 500))
square(m).block_until_ready()
start = time.perf_counter()
result = square(m)
seconds = time.perf_counter() - start
print(result.block_until_ready().shape, seconds)
