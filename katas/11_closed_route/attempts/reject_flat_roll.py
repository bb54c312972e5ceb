# Without an axis, `roll` mixes x and y.
# Fails: values

import jax.numpy as jnp
from jax import Array


def patrol_length(corners: Array) -> Array:
    ends = jnp.roll(corners, -1)
    return jnp.linalg.norm(ends - corners, axis=1).sum()
