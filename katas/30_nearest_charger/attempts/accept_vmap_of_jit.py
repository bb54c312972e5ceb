# A mapped jitted function is still one compiled program.

import jax
import jax.numpy as jnp
from jax import Array


@jax.jit
def nearest_charger(van: Array, chargers: Array) -> Array:
    return jnp.linalg.norm(chargers - van, axis=1).min()


def charger_distances(vans: Array, chargers: Array) -> Array:
    return jax.vmap(nearest_charger, in_axes=(0, None))(vans, chargers)
