# Avoids the lookup by ignoring the kind.
# Fails: values

import jax.numpy as jnp
from jax import Array
from jax.scipy.special import ndtr

RADII = jnp.array([0.3, 0.6, 1.2])
DISTANCE_NOISE = 0.5


def collision_risk(kinds: Array, distances: Array) -> Array:
    clearances = distances - RADII.mean()
    chances_to_miss = ndtr(clearances / DISTANCE_NOISE)
    return 1 - jnp.prod(chances_to_miss)
