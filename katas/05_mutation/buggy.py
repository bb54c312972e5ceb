import jax
import jax.numpy as jnp

LEARNING_RATE = 0.1
MAX_STEP = 0.5


def descend(altitudes: jax.Array, gradient: jax.Array) -> jax.Array:
    """Take one gradient step that leaves both ends of the route where they are."""
    step = jnp.clip(-LEARNING_RATE * gradient, -MAX_STEP, MAX_STEP)
    step[0] = 0.0
    step[-1] = 0.0
    return altitudes + step
