# Every peak is known in advance.

import jax.numpy as jnp
from jax import Array

GRAVITY = 9.81
AT_REST = 0.05
MAX_BOUNCES = 60


def settle(height: Array, bounciness: Array) -> tuple[Array, Array]:

    peaks = height * bounciness ** (2 * jnp.arange(MAX_BOUNCES))
    bounces = jnp.sum(peaks >= AT_REST)
    seconds = (1 + bounciness) * jnp.sum(jnp.sqrt(2 * peaks / GRAVITY), where=peaks >= AT_REST)
    return bounces, seconds
