# A sigmoid only resembles the normal distribution.
# Fails: values

import jax
import jax.numpy as jnp
from jax import Array

RADII = jnp.array([0.3, 0.6, 1.2])
DISTANCE_NOISE = 0.5


def collision_risk(kinds: Array, distances: Array) -> Array:
    clearances = distances - RADII[kinds]
    chances_to_miss = jax.nn.sigmoid(1.702 * clearances / DISTANCE_NOISE)
    return 1 - jnp.prod(chances_to_miss)
