import jax
import jax.numpy as jnp
import numpy as np


def off_diagonal(table):
    table = np.array(table)
    np.fill_diagonal(table, 0)
    return table


def loud_root(x):
    print("solving")
    return np.cbrt(x)


def both(table):
    return table.sum(), jax.pure_callback(off_diagonal, table, table)  # ! not: callback-never-runs


def cost(price, volume):
    edge = jax.pure_callback(loud_root, volume, volume)  # ! not: callback-never-runs
    return price * edge.sum()


table = jnp.ones((2, 2))
print(jax.jit(lambda table: both(table)[0])(table))
print(jax.grad(jax.jit(cost))(2.0, table), jax.jit(jax.grad(cost))(2.0, table))
print(jax.jit(jax.grad(lambda fee: fee + cost(2.0, table)))(1.0))
