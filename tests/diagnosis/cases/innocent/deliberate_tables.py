import jax.numpy as jnp
from jax import lax


def pairwise(a, b):
    return jnp.abs(a - b).mean()  # ! not: column-meets-vector


x = jnp.arange(4.0) * 2
column = x.reshape(-1, 1)
pairwise(x[:, None], x), (column - x).mean(), column * x, jnp.expand_dims(x, 1) == x
points = jnp.ones((4, 4))
squares = jnp.sum(points**2, axis=1, keepdims=True)
distances = squares + jnp.sum(points**2, axis=1) - 2 * points @ points.T
gain = lax.rsqrt(points.var(axis=1, keepdims=True) + 1) * x
