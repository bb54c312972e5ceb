"""Python's `max` compares its arguments with an `if`, and `speed` has no value yet. `jnp.maximum`
does it in the graph.
"""

import jax


@jax.jit
def brake(speed):
    slower = speed - 3.0
    return max(slower, 0.0)


print(brake(2.0))
