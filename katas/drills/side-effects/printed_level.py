"""`jax.debug.print` is an operation in the graph, so it prints the real value on every call."""

import jax


@jax.jit
def drain(level):
    jax.debug.print("level {}", level)
    return 0.5 * level


drain(drain(8.0))
