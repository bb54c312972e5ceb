import jax
import jax.numpy as jnp


def fingertip(angles: jax.Array, lengths: jax.Array) -> jax.Array:
    """Return the [x, y] position of the end of a planar arm."""
    headings = jnp.cumsum(angles)
    x = jnp.sum(lengths * jnp.cos(headings))
    y = jnp.sum(lengths * jnp.sin(headings))
    return jnp.array([x, y])


if __name__ == "__main__":
    example = jax.numpy.array([0.5, -0.25]), jax.numpy.array([2.0, 1.0])
    print("eagerly:", fingertip(*example))
    print("under jit:", jax.jit(fingertip)(*example))
