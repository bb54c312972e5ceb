# A last step of zero is always accepted.

import jax
import jax.numpy as jnp
from jax import Array

STEPS = jnp.array([1.0, 0.3, 0.1, 0.03, 0.01])
SUFFICIENT = 0.1


def objective(point: Array) -> Array:
    x, y = point
    return (1 - x) ** 2 + 5 * (y - x**2) ** 2


def acceptable_steps(point: Array, direction: Array) -> Array:
    value, gradient = jax.value_and_grad(objective)(point)
    promised = jnp.abs(gradient @ direction)
    reached = jax.vmap(objective)(point + STEPS[:, None] * direction)
    return reached <= value - SUFFICIENT * STEPS * promised


def first_accepted(accepted: Array) -> Array:
    return jnp.append(STEPS, 0.0)[jnp.argmax(jnp.append(accepted, True))]


def line_search(point: Array, direction: Array) -> tuple[Array, Array]:
    step = first_accepted(acceptable_steps(point, direction))
    return point + step * direction, step
