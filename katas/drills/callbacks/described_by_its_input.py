"""The second argument describes the result, and a median has another shape than its input."""

import jax
import jax.numpy as jnp
import numpy as np

prices = jnp.array([4.0, 9.0, 5.0])
print(jax.pure_callback(np.median, prices, prices))
