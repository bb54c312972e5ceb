import io

import jax
import jax.numpy as jnp

step = jax.jit(lambda w: (0.999 * w, {"mean": w.mean(), "sample": w[:30]}))
log, w = io.StringIO(), jnp.ones(6000)
for number in range(2500):
    w, metrics = step(w)
    print(metrics["mean"], metrics["sample"], file=log)  # ! wait-on-every-step: stops 2,

# The advice, followed:
# -     print(
# +     number % 100 or print(
