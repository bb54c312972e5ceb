import jax
import jax.numpy as jnp


def middle(table, low, high):
    at = low / 2 + high / 2  # ! float-for-integer: `low // 2 + high // 2`  # ! cure: at = low // 2 + high // 2
    return table[at]


jax.jit(middle)(jnp.ones(8), 2, 6)
