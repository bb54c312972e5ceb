"""The Python body runs once, while JAX traces. The other two calls run the compiled program, so
`calls` ends at 1.
"""

import jax

calls = 0


@jax.jit
def double(x):
    global calls
    calls += 1
    return 2 * x


for x in (1.0, 2.0, 3.0):
    double(x)
print(calls)
