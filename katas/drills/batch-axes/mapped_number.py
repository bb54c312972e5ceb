"""By default every argument is mapped, and a number has no axis to map. Give it `None` in
`in_axes`.
"""

import jax
import jax.numpy as jnp


def scale(gain, x):
    return gain * x


print(jax.vmap(scale)(2.0, jnp.ones(3)))
