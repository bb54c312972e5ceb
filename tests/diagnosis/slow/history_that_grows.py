import jax.numpy as jnp
import numpy as np

readings = np.arange(30.0)
means = [jnp.mean(readings[:count]) for count in range(1, 30)]  # ! compiled-again: every new shape

# The advice, followed:
# - jnp.mean(readings[:count])
# + jnp.mean(readings, where=np.arange(30) < count)
