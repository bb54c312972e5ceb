"""One draw of two numbers uses the key once, and the numbers are independent."""

import jax
from jax import random


@jax.jit
def point(key):
    east, north = random.normal(key, (2,))
    return east, north


print(point(random.key(0)))
