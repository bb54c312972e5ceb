import jax.numpy as jnp


def clear(values):
    values[0] = 0.0
    return values.size - 1


table = jnp.ones(3)
clear(table)
print(table)
