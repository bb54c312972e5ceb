"""A dict's keys belong to its structure, not to its leaves, so they may be strings."""

import jax


@jax.jit
def total(stock):
    return stock["north"] + stock["south"]


print(total({"north": 1.0, "south": 2.0}))
