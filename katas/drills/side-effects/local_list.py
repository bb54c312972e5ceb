"""The list is made inside the trace and does not outlive it. Appending tracers to it is how a graph
is put together.
"""

import jax
import jax.numpy as jnp


@jax.jit
def powers(x):
    found = []
    for exponent in range(3):
        found.append(x**exponent)
    return jnp.stack(found)


print(powers(2.0))
