import jax.numpy as jnp
from jax import Array
from jax.scipy.special import ndtr

RADII = jnp.array([0.3, 0.6, 1.2])
DISTANCE_NOISE = 0.5


def collision_risk(kinds: Array, distances: Array) -> Array:
    """Return the chance of touching at least one obstacle."""
    clearances = distances - RADII[kinds]
    chances_to_miss = ndtr(clearances / DISTANCE_NOISE)
    return 1 - jnp.prod(chances_to_miss)


if __name__ == "__main__":
    from jax import jit

    example = jnp.array([0, 2]), jnp.array([1.0, 2.0])
    print("eagerly:", collision_risk(*example))
    print("under jit:", jit(collision_risk)(*example))
