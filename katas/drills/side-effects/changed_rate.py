"""`rate` was read while JAX traced, and is a constant in the compiled program. The second call
still uses 0.5.
"""

import jax

rate = 0.5


@jax.jit
def tax(price):
    return rate * price


print(tax(10.0))
rate = 0.2
print(tax(10.0))
