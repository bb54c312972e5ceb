import time

import jax
import jax.numpy as jnp

step = jax.jit(lambda w: (0.9 * w, w.sum()))
w, times = jnp.ones(3), []
for _ in range(3):
    start = time.time()
    w, loss = step(w)  # ! origin  # ! cure: w, loss = jax.block_until_ready(step(w))
    times.append(time.time() - start)  # ! clock-stopped-early
    print(loss)
