# A fixed number of passes, of which the late ones change nothing.

import jax
import jax.numpy as jnp
from jax import Array, lax

GRAVITY = 9.81
AT_REST = 0.05
MAX_BOUNCES = 60


def settle(height: Array, bounciness: Array) -> tuple[Array, Array]:

    def is_moving(state: tuple) -> Array:
        height, bounces, _ = state
        return (height >= AT_REST) & (bounces < MAX_BOUNCES)

    def bounce(state: tuple) -> tuple:
        height, bounces, seconds = state
        seconds = seconds + (1 + bounciness) * jnp.sqrt(2 * height / GRAVITY)
        return height * bounciness**2, bounces + 1, seconds

    def masked(_, state):
        return jax.tree.map(
            lambda new, old: jnp.where(is_moving(state), new, old), bounce(state), state
        )

    _, bounces, seconds = lax.fori_loop(0, MAX_BOUNCES, masked, (height, 0, 0.0))
    return bounces, seconds
