import jax.numpy as jnp
from jax import Array

GRAVITY = 9.81
AT_REST = 0.05
MAX_BOUNCES = 60


def settle(height: Array, bounciness: Array) -> tuple[Array, Array]:
    """Return how many times a dropped ball bounces, and for how long."""
    bounces, seconds = jnp.array(0), jnp.array(0.0)
    for _ in range(MAX_BOUNCES):
        if height < AT_REST:
            break
        seconds = seconds + (1 + bounciness) * jnp.sqrt(2 * height / GRAVITY)
        height = height * bounciness**2
        bounces = bounces + 1
    return bounces, seconds


if __name__ == "__main__":
    from jax import jit

    example = jnp.array(2.0), jnp.array(0.5)
    print("eagerly:", settle(*example))
    print("under jit:", jit(settle)(*example))
