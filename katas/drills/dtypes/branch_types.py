"""Both branches must return the same dtype, and one gives a float and the other an integer."""

import jax
from jax import lax


@jax.jit
def refund(price, late):
    return lax.cond(late, lambda: 0.5 * price, lambda: 0)


print(refund(8.0, True))
