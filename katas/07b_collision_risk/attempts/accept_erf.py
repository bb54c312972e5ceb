# The normal distribution from the error function.

import math

import jax.numpy as jnp
from jax import Array, lax

RADII = jnp.array([0.3, 0.6, 1.2])
DISTANCE_NOISE = 0.5


def collision_risk(kinds: Array, distances: Array) -> Array:
    clearances = distances - RADII[kinds]
    chances_to_miss = (1 + lax.erf(clearances / (DISTANCE_NOISE * math.sqrt(2)))) / 2
    return 1 - jnp.prod(chances_to_miss)
