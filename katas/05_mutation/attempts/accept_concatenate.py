# The ends are joined on again.

import jax.numpy as jnp


def descend(altitudes, gradient):
    inner = altitudes[1:-1] - jnp.clip(gradient[1:-1], -5, 5) / 10
    return jnp.concatenate([altitudes[:1], inner, altitudes[-1:]])
