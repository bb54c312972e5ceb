import jax.numpy as jnp
from jax import Array

MAX_SPEED = 4.0


def limit_speeds(velocities: Array) -> Array:
    """Scale each drone's velocity down to the speed limit."""
    speeds = jnp.linalg.norm(velocities, axis=1)
    excess = jnp.maximum(speeds, MAX_SPEED)
    scale = MAX_SPEED / excess
    return velocities * scale


if __name__ == "__main__":
    from jax import jit

    example = jnp.array([[6.0, 0.0, 8.0], [1.0, 2.0, 2.0]])
    print("eagerly:", limit_speeds(example))
    print("under jit:", jit(limit_speeds)(example))
