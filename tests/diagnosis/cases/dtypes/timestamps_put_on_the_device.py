import jax
import jax.numpy as jnp
import numpy as np

t = 1.7e9 + np.arange(10) * 0.01
d = jax.device_put(t)  # ! cut-to-32-bits
print(jnp.diff(d))
