import jax
import jax.numpy as jnp


def fingertip(angles: jax.Array, lengths: jax.Array) -> jax.Array:
    """Return the [x, y] position of the end of a planar arm."""
    headings = jnp.cumsum(angles)
    x = jnp.sum(lengths * jnp.cos(headings))
    y = jnp.sum(lengths * jnp.sin(headings))
    return jnp.array([x, y])
