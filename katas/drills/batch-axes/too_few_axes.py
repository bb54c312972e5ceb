"""`in_axes` needs one entry for each positional argument, and there are three."""

import jax
import jax.numpy as jnp


def line(slope, offset, x):
    return slope * x + offset


print(jax.vmap(line, in_axes=(None, 0))(2.0, 1.0, jnp.ones(3)))
