# A series holds only for small angles.
# Fails: invariants

import jax.numpy as jnp


def fingertip(angles, lengths):
    h = jnp.cumsum(angles)
    cosines, sines = 1 - h**2 / 2 + h**4 / 24 - h**6 / 720, h - h**3 / 6 + h**5 / 120 - h**7 / 5040
    return jnp.stack([lengths @ cosines, lengths @ sines])
