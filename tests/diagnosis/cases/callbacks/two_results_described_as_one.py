import jax
import jax.numpy as jnp
import numpy as np

x = jnp.array([1.5, 2.25])
print(jax.pure_callback(np.modf, x, x))  # ! callback-result-count: 2 values  # ! cure: print(jax.pure_callback(np.modf, (x, x), x))
