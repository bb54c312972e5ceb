import time

import jax


@jax.jit
def stamp(x):  # ! cure: def stamp(x, now):
    return x + time.time() % 10  # ! clock-in-trace: compiled in  # ! cure: return x + now


stamp(1.0)  # ! cure: stamp(1.0, time.time() % 10)
