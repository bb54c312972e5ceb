# A sum of logarithms in place of the product.

import jax.numpy as jnp
from jax import Array
from jax.scipy.special import log_ndtr

RADII = jnp.array([0.3, 0.6, 1.2])
DISTANCE_NOISE = 0.5


def collision_risk(kinds: Array, distances: Array) -> Array:
    clearances = distances - RADII[kinds]
    return -jnp.expm1(log_ndtr(clearances / DISTANCE_NOISE).sum())
