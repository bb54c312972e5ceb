import jax
import jax.numpy as jnp
import numpy as np

x, how = jnp.ones(2), "stable"
y = jax.pure_callback(np.sort, x, x, kind=how)  # ! callback-argument: `how` is the string  # ! cure: y = jax.pure_callback(lambda a: np.sort(a, kind=how), x, x)
