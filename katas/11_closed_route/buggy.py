import jax.numpy as jnp
from jax import Array


def patrol_length(corners: Array) -> Array:
    """Return the length of the closed route through the corners."""
    legs = jnp.arange(len(corners))
    ends = corners[legs + 1]
    return jnp.linalg.norm(ends - corners, axis=1).sum()
