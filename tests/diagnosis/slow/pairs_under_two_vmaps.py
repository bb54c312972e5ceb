import jax
import jax.numpy as jnp


def kernel(a, b):
    return jnp.exp(-jnp.sum((a - b) ** 2))  # ! giant-intermediate: shape (6000, 6000, 2)


@jax.jit
def mean_shift(points):
    def shifted(point):
        weights = jax.vmap(kernel, (None, 0))(point, points)
        return (weights / weights.sum()) @ points[:, 0]

    return jax.vmap(shifted)(points)


mean_shift(jnp.ones((6000, 2))).block_until_ready()

# The advice, followed:
# - jax.vmap(shifted)(points)
# + jax.lax.map(shifted, points, batch_size=128)
