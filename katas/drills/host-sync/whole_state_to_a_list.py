"""`tolist` waits for the step, and then copies every number into a Python object. Keep the arrays,
and fetch what is needed afterwards.
"""

import jax
import jax.numpy as jnp

decay = jax.jit(lambda x: 0.999 * x)
signal = jnp.ones(200_000)
for _ in range(150):
    signal = decay(signal)
    latest = signal.tolist()
print(latest[0])
