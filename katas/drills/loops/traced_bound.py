"""`lax.fori_loop` records its body once, and accepts a bound that has no value until the program
runs.
"""

import jax
from jax import lax


@jax.jit
def triangle(n):
    return lax.fori_loop(0, n + 1, lambda i, total: total + i, 0)


print(triangle(4))
