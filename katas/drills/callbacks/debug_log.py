"""`jax.debug.callback` is there for its effect, so it runs although it has no result."""

import jax


@jax.jit
def brake(speed):
    jax.debug.callback(print, speed)
    return 0.5 * speed


print(brake(6.0))
