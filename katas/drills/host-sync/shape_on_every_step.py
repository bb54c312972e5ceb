"""An array's shape and dtype are known before its numbers are, so they wait for nothing."""

import jax
import jax.numpy as jnp

decay = jax.jit(lambda x: 0.999 * x)
signal, log = jnp.ones(10_000), []
for _ in range(1000):
    signal = decay(signal)
    log.append(f"{signal.shape} {signal.dtype}")
print(log[-1])
