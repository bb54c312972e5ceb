import jax
import jax.numpy as jnp
import numpy as np

t = 1.7e9 + np.arange(10) * 0.01
d = jax.device_put(t)  # ! dtypes
print(jnp.diff(d))
