# A new jitted function on every call.
# Fails: compile

import jax
import jax.numpy as jnp
from jax import Array


@jax.jit
def nearest_charger(van: Array, chargers: Array) -> Array:
    return jnp.linalg.norm(chargers - van, axis=1).min()


def charger_distances(vans: Array, chargers: Array) -> Array:
    return jax.jit(jax.vmap(lambda van: nearest_charger(van, chargers)))(vans)
