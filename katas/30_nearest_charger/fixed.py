import jax
import jax.numpy as jnp
from jax import Array


@jax.jit
def nearest_charger(van: Array, chargers: Array) -> Array:
    return jnp.linalg.norm(chargers - van, axis=1).min()


@jax.jit
def charger_distances(vans: Array, chargers: Array) -> Array:
    """Return each van's distance to its nearest charger."""
    return jax.vmap(nearest_charger, in_axes=(0, None))(vans, chargers)


if __name__ == "__main__":
    vans = jnp.array([[3.0, 4.0], [9.0, 0.0], [5.0, 0.0]])
    example = vans, jnp.array([[0.0, 0.0], [10.0, 0.0]])
    print("eagerly:", charger_distances(*example))
    print("under jit:", jax.jit(charger_distances)(*example))
