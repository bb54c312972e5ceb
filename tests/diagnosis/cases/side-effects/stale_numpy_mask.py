import jax
import jax.numpy as jnp
import numpy as np

mask = np.ones(3)
apply = jax.jit(lambda x: x * mask)  # ! stale-read
apply(jnp.ones(3))
mask[1] = 0
apply(jnp.ones(3))
