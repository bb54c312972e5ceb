import contextlib
import time

import jax.numpy as jnp


@contextlib.contextmanager
def timer(label):
    start = time.time()
    yield
    print(label, time.time() - start)


with timer("sine"):  # ! origin
    y = jnp.sin(jnp.ones(8))  # ! clock-stopped-early  # ! cure: y = jnp.sin(jnp.ones(8)).block_until_ready()
