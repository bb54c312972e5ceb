# The same crime, spelled `while`.
# Fails: jit

import jax.numpy as jnp
from jax import Array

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

    state = height, 0, 0.0
    while is_moving(state):
        state = bounce(state)
    _, bounces, seconds = state
    return bounces, seconds
