import numpy as np
from jax import lax

path = []


def step(x, _):
    x = 0.9 * x
    path.append(x)  # ! leaked-tracer
    return x, None


lax.scan(step, 1.0, None, length=3)
np.array(path)
