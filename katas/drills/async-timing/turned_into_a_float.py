"""`float` needs the number, so it waits for the work as `.block_until_ready()` would."""

import time

import jax
import jax.numpy as jnp

energy, m = jax.jit(lambda m: (m @ m).sum()), jnp.ones((500, 500))
float(energy(m))
start = time.perf_counter()
result = float(energy(m))
print(time.perf_counter() - start)
