# ! raises ValueError
import jax.numpy as jnp
import numpy as np

image = np.frombuffer(bytes(8))
image[0] = jnp.ones(())
