# Index -1 is the last corner.

import jax.numpy as jnp
from jax import Array


def patrol_length(corners: Array) -> Array:
    legs = jnp.arange(len(corners))
    ends = corners[legs - 1]
    return jnp.linalg.norm(ends - corners, axis=1).sum()
