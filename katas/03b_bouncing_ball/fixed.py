import jax.numpy as jnp
from jax import Array, lax

GRAVITY = 9.81
AT_REST = 0.05
MAX_BOUNCES = 60


def settle(height: Array, bounciness: Array) -> tuple[Array, Array]:
    """Return how many times a dropped ball bounces, and for how long."""

    def is_moving(state: tuple) -> Array:
        height, bounces, _ = state
        return (height >= AT_REST) & (bounces < MAX_BOUNCES)

    def bounce(state: tuple) -> tuple:
        height, bounces, seconds = state
        seconds = seconds + (1 + bounciness) * jnp.sqrt(2 * height / GRAVITY)
        return height * bounciness**2, bounces + 1, seconds

    _, bounces, seconds = lax.while_loop(is_moving, bounce, (height, 0, 0.0))
    return bounces, seconds


if __name__ == "__main__":
    from jax import jit

    example = jnp.array(2.0), jnp.array(0.5)
    print("eagerly:", settle(*example))
    print("under jit:", jit(settle)(*example))
