"""To put an array into a string needs its numbers, so every step waits for the device and copies
from it. Log on every 100th step.
"""

import jax
import jax.numpy as jnp

decay = jax.jit(lambda x: (0.9999 * x, x[:8]))
signal, log = jnp.ones(10_000), []
for _ in range(8000):
    signal, head = decay(signal)
    log.append(str(head))
print(len(log))
