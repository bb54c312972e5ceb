"""Both branches are traced, whichever is taken, and they must return the same structure."""

import jax
from jax import lax


@jax.jit
def restock(level):
    return lax.cond(level < 5, lambda: (level + 9, 9), lambda: level)


print(restock(7))
