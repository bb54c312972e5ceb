import jax
import jax.numpy as jnp


def total(table, rows, weights):
    return (table[rows] * weights).sum()


arguments = jnp.ones(3), jnp.array([0, 2, 3]), jnp.array([1.0, 1.0, 0.0])
print(total(*arguments), jax.jit(total)(*arguments))
