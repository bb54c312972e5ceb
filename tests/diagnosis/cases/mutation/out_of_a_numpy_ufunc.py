import jax.numpy as jnp
import numpy as np

row = jnp.ones(3)
np.add(row, row, out=row)  # ! in-place-call: Drop `out=`
