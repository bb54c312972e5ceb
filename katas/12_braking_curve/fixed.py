import jax.numpy as jnp
from jax import Array

BRAKING = 0.8


def allowed_speed(distances: Array) -> Array:
    """Return the speed from which the train can still stop at the line."""
    safe = jnp.where(distances > 0, distances, 1.0)
    curve = jnp.sqrt(2 * BRAKING * safe)
    return jnp.where(distances > 0, curve, 0.0)


def tracking_cost(speeds: Array, distances: Array) -> Array:
    """Return how far the speeds are from the braking curve."""
    return jnp.mean((speeds - allowed_speed(distances)) ** 2)


if __name__ == "__main__":
    from jax import grad, jit

    example = jnp.array([3.0, 1.0, 0.0]), jnp.array([10.0, 2.0, -1.0])
    print("eagerly:", tracking_cost(*example))
    print("under jit:", jit(tracking_cost)(*example))
    print("gradient:", grad(tracking_cost, argnums=1)(*example))
