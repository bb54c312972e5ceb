"""The loop reads NumPy's arrays, and sends nothing to the device. JAX gets one array at the end."""

import jax.numpy as jnp
import numpy as np

prices, running = np.ones(6000), [0.0]
for i in range(6000):
    running.append(running[-1] + prices[i])
print(jnp.asarray(running).max())
