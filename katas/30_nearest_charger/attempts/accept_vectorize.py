# NumPy's way to say which axes belong to one example.

import jax
import jax.numpy as jnp
from jax import Array


@jax.jit
def nearest_charger(van: Array, chargers: Array) -> Array:
    return jnp.linalg.norm(chargers - van, axis=1).min()


@jax.jit
def charger_distances(vans: Array, chargers: Array) -> Array:
    return jnp.vectorize(nearest_charger, signature="(d),(m,d)->()")(vans, chargers)
