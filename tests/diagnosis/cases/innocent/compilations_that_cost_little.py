import time

import jax
import numpy as np

total = jax.jit(lambda x: x.sum())
for size in list(range(1, 11)) * 4:
    total(np.ones(size))  # ! not: changing-shapes
for power in range(4, 10):
    total(np.ones(2**power))  # ! not: changing-shapes

for function in (jax.lax.abs, jax.lax.neg, jax.lax.sin, jax.lax.cos, jax.lax.exp, jax.lax.tanh):
    jax.jit(function)(1.0)  # ! not: new-jitted-function

# Each epoch takes a day by the clock, so its compilation is no loss.
clock, days = time.time, []
time.time = lambda: clock() + 86400 * len(days)
scale = jax.jit(lambda x, epoch: x * epoch, static_argnums=1)
for epoch in range(7):
    scale(1.0, epoch)  # ! not: changing-static-value
    days.append(epoch)
