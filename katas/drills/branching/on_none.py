"""`None` is an empty pytree, not an array, so it is never traced and `is None` has an answer."""

import jax


@jax.jit
def shift(x, offset=None):
    if offset is None:
        return x
    return x + offset


print(shift(1.0), shift(1.0, 2.0))
