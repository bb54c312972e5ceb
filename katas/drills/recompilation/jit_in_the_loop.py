"""The numbers are right, but each pass makes a new function, whose cache is empty. Jit once, and
pass `gain` in.
"""

import jax

for gain in range(8):
    amplify = jax.jit(lambda x, gain=gain: gain * x)
    print(amplify(1.0))
