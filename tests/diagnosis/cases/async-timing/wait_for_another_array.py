import sys
import time

import jax
import jax.numpy as jnp

square = jax.jit(lambda m: m @ m)
m = jnp.ones((8, 8))


def now():
    return time.perf_counter()


start = now()
result = square(m)  # ! cure: result = square(m).block_until_ready()
m.block_until_ready()
sys.stdout.write("done")
took = now() - start  # ! clock-stopped-early
