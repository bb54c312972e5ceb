"""The numbers are right, but a static argument compiles a program for each of its values. `step`
can be traced.
"""

from functools import partial

import jax


@partial(jax.jit, static_argnames="step")
def rate(step):
    return 0.1 / (1 + step)


for step in range(8):
    print(rate(step))
