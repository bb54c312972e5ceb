# The right value, with no reverse-mode gradient.
# Fails: grad

import jax.numpy as jnp
from jax import Array, lax

TIME_STEP = 0.1
FRICTION = 0.5
EFFORT_PRICE = 0.01


def control(gains: Array, state: Array, target: Array) -> Array:
    position, velocity = state
    return gains[0] * (target - position) - gains[1] * velocity


def advance(state: Array, force: Array) -> Array:
    position, velocity = state
    velocity = velocity + TIME_STEP * (force - FRICTION * velocity)
    return jnp.array([position + TIME_STEP * velocity, velocity])


def step(gains: Array, state: Array, target: Array) -> tuple[Array, Array]:
    force = control(gains, state, target)
    state = advance(state, force)
    return state, (state[0] - target) ** 2 + EFFORT_PRICE * force**2


def rollout_cost(gains: Array, targets: Array, horizon: Array) -> Array:

    def body(t, carry):
        state, cost = step(gains, carry[0], targets[t])
        return state, carry[1] + cost

    _, total = lax.fori_loop(0, horizon, body, (jnp.zeros(2), 0.0))
    return total / horizon
