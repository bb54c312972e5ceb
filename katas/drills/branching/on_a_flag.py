"""`jit` traces every argument, a Python `True` too. Mark `metric` static, or choose with
`jnp.where`.
"""

import jax


@jax.jit
def length(inches, metric):
    if metric:
        return 2.54 * inches
    return inches


print(length(10.0, True))
