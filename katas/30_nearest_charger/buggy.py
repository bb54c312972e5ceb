import jax
import jax.numpy as jnp
from jax import Array


@jax.jit
def nearest_charger(van: Array, chargers: Array) -> Array:
    return jnp.linalg.norm(chargers - van, axis=1).min()


def charger_distances(vans: Array, chargers: Array) -> Array:
    """Return each van's distance to its nearest charger."""
    distances = []
    for i in range(len(vans)):
        distances.append(nearest_charger(vans[i], chargers))
    return jnp.stack(distances)


if __name__ == "__main__":
    vans = jnp.array([[3.0, 4.0], [9.0, 0.0], [5.0, 0.0]])
    example = vans, jnp.array([[0.0, 0.0], [10.0, 0.0]])
    print("eagerly:", charger_distances(*example))
    print("under jit:", jax.jit(charger_distances)(*example))
