import jax
import jax.numpy as jnp

LEARNING_RATE = 0.1
MAX_STEP = 0.5


def descend(altitudes: jax.Array, gradient: jax.Array) -> jax.Array:
    """Take one gradient step that leaves both ends of the route where they are."""
    step = jnp.clip(-LEARNING_RATE * gradient, -MAX_STEP, MAX_STEP)
    step = step.at[0].set(0.0)
    step = step.at[-1].set(0.0)
    return altitudes + step


if __name__ == "__main__":
    example = jnp.array([0.0, 10.0, 12.0, 0.0]), jnp.array([9.0, 1.0, -2.0, 9.0])
    print("eagerly:", descend(*example))
    print("under jit:", jax.jit(descend)(*example))
