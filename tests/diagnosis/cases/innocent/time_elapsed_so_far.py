import time

import jax
import jax.numpy as jnp

grow, x = jax.jit(lambda x: 1.01 * x), jnp.ones(3)
start = time.time()
for step in range(20):
    x = grow(x)
    if step % 10 == 0:
        print(step, f"{time.time() - start:.1f} s so far")
print(x)
