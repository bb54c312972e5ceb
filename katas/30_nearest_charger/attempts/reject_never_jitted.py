# No loop, but each operation is still a program of its own.
# Fails: compile

import jax
import jax.numpy as jnp
from jax import Array


@jax.jit
def nearest_charger(van: Array, chargers: Array) -> Array:
    return jnp.linalg.norm(chargers - van, axis=1).min()


def charger_distances(vans: Array, chargers: Array) -> Array:
    return jnp.sqrt(((vans[:, None] - chargers) ** 2).sum(axis=2)).min(axis=1)
