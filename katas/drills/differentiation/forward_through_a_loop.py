"""Only reverse mode is barred from `while_loop`. Forward mode carries the derivative along with the
value.
"""

import jax
from jax import lax


def halved(x):
    return lax.while_loop(lambda v: v > 1, lambda v: v / 2, x)


print(jax.jacfwd(halved)(6.0))
