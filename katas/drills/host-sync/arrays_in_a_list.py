"""To append an array waits for nothing. The one wait comes after the loop."""

import jax
import jax.numpy as jnp

decay = jax.jit(lambda x: (0.999 * x, x.mean()))
signal, means = jnp.ones(10_000), []
for _ in range(1000):
    signal, mean = decay(signal)
    means.append(mean)
print(jax.device_get(means)[-1])
