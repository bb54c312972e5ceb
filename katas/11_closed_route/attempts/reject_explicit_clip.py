# Asks for the very behaviour that was wrong.
# Fails: values

import jax.numpy as jnp
from jax import Array


def patrol_length(corners: Array) -> Array:
    legs = jnp.arange(len(corners))
    ends = jnp.take(corners, legs + 1, axis=0, mode="clip")
    return jnp.linalg.norm(ends - corners, axis=1).sum()
