import time

import jax
import jax.numpy as jnp
import numpy as np

losses = []


@jax.jit
def step(x):
    jax.debug.callback(lambda v: losses.append(float(v)), x.sum())
    noise = jax.pure_callback(
        lambda: np.random.rand(2).astype("f4"), jax.ShapeDtypeStruct((2,), "f4")
    )
    return x + noise


start = time.time()  # ! not: clock-in-trace
for _ in range(3):
    step(jnp.ones(2)).block_until_ready()
print(time.time() > start)
