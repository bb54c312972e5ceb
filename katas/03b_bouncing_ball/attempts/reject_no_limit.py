# Loses the limit on bounces.
# Fails: values

import jax.numpy as jnp
from jax import Array, lax

GRAVITY = 9.81
AT_REST = 0.05
MAX_BOUNCES = 60


def settle(height: Array, bounciness: Array) -> tuple[Array, Array]:

    def is_moving(state: tuple) -> Array:
        height, bounces, _ = state
        return height >= AT_REST

    def bounce(state: tuple) -> tuple:
        height, bounces, seconds = state
        seconds = seconds + (1 + bounciness) * jnp.sqrt(2 * height / GRAVITY)
        return height * bounciness**2, bounces + 1, seconds

    _, bounces, seconds = lax.while_loop(is_moving, bounce, (height, 0, 0.0))
    return bounces, seconds
