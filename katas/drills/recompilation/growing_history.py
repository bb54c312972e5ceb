"""The numbers are right, but each new length is a new shape, and so a new compilation. Pad to one
length.
"""

import jax
import numpy as np


@jax.jit
def average(readings):
    return readings.mean()


readings = np.arange(8.0)
for n in range(1, 9):
    print(average(readings[:n]))
