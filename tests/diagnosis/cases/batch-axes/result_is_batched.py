import jax
import jax.numpy as jnp


def stats(x):
    return 2 * x, x.sum()


many = jax.vmap(stats, out_axes=(0, None))  # ! out-axes: None for `x.sum()`  # ! cure: many = jax.vmap(stats, out_axes=(0, 0))
many(jnp.ones((3, 2)))
