import jax
import jax.numpy as jnp


@jax.jit
def total(table, rows, mask):
    return (table[rows] * mask).sum()  # ! index-past-the-end: index 3


print(total(jnp.ones(3), jnp.array([0, 2, 3]), jnp.array([1.0, 0.0, 1.0])))
