import jax.numpy as jnp
import numpy as np

counts = jnp.zeros(3)
np.add.at(counts, 0, 1)  # ! in-place-call: .add(value)
