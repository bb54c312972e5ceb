# The root's slope at zero is infinite.
# Fails: grad

import jax.numpy as jnp

BRAKING = 0.8


def tracking_cost(speeds, distances):
    return jnp.mean((speeds - jnp.sqrt(2 * BRAKING * jnp.maximum(distances, 0))) ** 2)
