# In bounds, but the way home is still missing.
# Fails: values

import jax.numpy as jnp
from jax import Array


def patrol_length(corners: Array) -> Array:
    return jnp.linalg.norm(jnp.diff(corners, axis=0), axis=1).sum()
