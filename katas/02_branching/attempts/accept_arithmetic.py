# No choice at all: each law is zero on the other's side.

import jax.numpy as jnp


def strut_force(compression, velocity):
    rising, falling = jnp.maximum(velocity, 0), jnp.minimum(velocity, 0)
    return 900 * compression + 60 * jnp.tanh(2 * rising) + 200 * falling
