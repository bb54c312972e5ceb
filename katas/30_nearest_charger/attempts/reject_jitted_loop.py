# One call, but of a program with a copy of the helper for each van.
# Fails: graph

import jax
import jax.numpy as jnp
from jax import Array


@jax.jit
def nearest_charger(van: Array, chargers: Array) -> Array:
    return jnp.linalg.norm(chargers - van, axis=1).min()


@jax.jit
def charger_distances(vans: Array, chargers: Array) -> Array:
    distances = []
    for i in range(len(vans)):
        distances.append(nearest_charger(vans[i], chargers))
    return jnp.stack(distances)
