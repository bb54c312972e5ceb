# The result comes from a copy.
# Fails: donation

import functools

import jax
import jax.numpy as jnp
from jax import Array

CONDUCTIVITY = 0.2


@functools.partial(jax.jit, donate_argnums=0)
def conduct(plate: Array, heating: Array) -> Array:
    edged = jnp.pad(plate, 1, mode="edge")
    around = edged[:-2, 1:-1] + edged[2:, 1:-1] + edged[1:-1, :-2] + edged[1:-1, 2:]
    change = CONDUCTIVITY * (around - 4 * plate) + heating
    return plate + change


def warm_plate(plate: Array, heating: Array) -> tuple[Array, Array]:
    """Return the plate one step later, and the largest change of any cell."""
    warmed = conduct(jnp.copy(plate), heating)
    largest_change = jnp.max(jnp.abs(warmed - plate))
    conduct(plate, heating)
    return warmed, largest_change
