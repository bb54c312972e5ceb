# The size of a dynamic slice is static too.
# Fails: jit

from jax import Array, lax


def time_lost(laps: Array, completed: Array) -> Array:
    done = lax.dynamic_slice(laps, (0,), (completed,))
    return done.mean() - done.min()
