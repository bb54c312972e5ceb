# Also pins every waypoint that shares an end's altitude.
# Fails: values

import jax.numpy as jnp


def descend(altitudes, gradient):
    pinned = (altitudes == altitudes[0]) | (altitudes == altitudes[-1])
    return jnp.where(pinned, altitudes, altitudes + jnp.clip(-0.1 * gradient, -0.5, 0.5))
