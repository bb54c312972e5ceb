import jax
import jax.numpy as jnp
from jax import Array

STEPS = jnp.array([1.0, 0.3, 0.1, 0.03, 0.01])
SUFFICIENT = 0.1


def objective(point: Array) -> Array:
    """A curved valley, with its lowest point at (1, 1)."""
    x, y = point
    return (1 - x) ** 2 + 5 * (y - x**2) ** 2


def acceptable_steps(point: Array, direction: Array) -> Array:
    """Say of each step whether it gains a fair share of what the slope promises."""
    value, gradient = jax.value_and_grad(objective)(point)
    promised = jnp.abs(gradient @ direction)
    reached = jax.vmap(objective)(point + STEPS[:, None] * direction)
    return reached <= value - SUFFICIENT * STEPS * promised


def first_accepted(accepted: Array) -> Array:
    return jnp.where(accepted.any(), STEPS[jnp.argmax(accepted)], 0.0)


def line_search(point: Array, direction: Array) -> tuple[Array, Array]:
    """Return the new point, and the length of the step that led there."""
    step = first_accepted(acceptable_steps(point, direction))
    return point + step * direction, step


if __name__ == "__main__":
    example = jnp.array([0.0, 0.0]), jnp.array([2.0, 0.0])
    print("eagerly:", line_search(*example))
    print("under jit:", jax.jit(line_search)(*example))
