import jax
import jax.numpy as jnp


def spread(points):
    gaps = points[:, None] - points[None, :]
    squared = (gaps**2).sum(-1)  # ! origin
    distance = jnp.sqrt(squared)  # ! bad-derivative  # ! cure: distance = jnp.sqrt(squared + 1e-9)
    return distance.sum()


print(jax.jit(jax.grad(spread))(jnp.arange(6.0).reshape(3, 2)))
