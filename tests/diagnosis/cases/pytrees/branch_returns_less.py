import jax.numpy as jnp
from jax import lax


def keep(x):
    return x  # ! branch-structure: the false branch  # ! cure: return x, jnp.zeros(())


def shrink(x):
    return x / 2, x.sum()  # ! origin


lax.cond(True, shrink, keep, jnp.ones(2))
