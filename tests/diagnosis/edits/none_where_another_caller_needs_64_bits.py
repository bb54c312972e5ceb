import math

import jax


def decay(t):
    return math.exp(-t)


print(decay(200.0))
print(jax.jit(decay)(1.0))
