import time

import jax
import jax.numpy as jnp
import optax

tx, w = optax.adam(0.1), jnp.ones(2)


@jax.jit
def step(w, moments):
    updates, moments = tx.update(2 * w, moments)
    return optax.apply_updates(w, updates), moments


moments = tx.init(w)
jax.block_until_ready(step(w, moments))
start = time.perf_counter()
for _ in range(3):
    result = step(w, moments)
jax.block_until_ready(result)
print(time.perf_counter() - start)
