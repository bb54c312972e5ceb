# NumPy may hold the table, if JAX does the indexing.

import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.scipy.special import ndtr

RADII = np.array([0.3, 0.6, 1.2])
DISTANCE_NOISE = 0.5


def collision_risk(kinds: Array, distances: Array) -> Array:
    clearances = distances - jnp.take(RADII, kinds)
    chances_to_miss = ndtr(clearances / DISTANCE_NOISE)
    return 1 - jnp.prod(chances_to_miss)
