import time

import jax


@jax.jit
def stamp(x):
    return x + time.time() % 10  # ! clock-in-trace: compiled in


stamp(1.0)
