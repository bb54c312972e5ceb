import jax
import jax.numpy as jnp
import numpy as np

x = jnp.ones(2)
y = jax.pure_callback(np.cbrt, x.shape, x)  # ! callback-description: both the shape and the dtype  # ! cure: y = jax.pure_callback(np.cbrt, jax.ShapeDtypeStruct(x.shape, x.dtype), x)
