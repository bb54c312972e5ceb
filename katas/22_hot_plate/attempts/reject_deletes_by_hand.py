# The plate is gone, and its buffer was never reused.
# Fails: donation

import jax
import jax.numpy as jnp
from jax import Array

CONDUCTIVITY = 0.2


@jax.jit
def conduct(plate: Array, heating: Array) -> Array:
    edged = jnp.pad(plate, 1, mode="edge")
    around = edged[:-2, 1:-1] + edged[2:, 1:-1] + edged[1:-1, :-2] + edged[1:-1, 2:]
    change = CONDUCTIVITY * (around - 4 * plate) + heating
    return plate + change


def warm_plate(plate: Array, heating: Array) -> tuple[Array, Array]:
    """Return the plate one step later, and the largest change of any cell."""
    warmed = conduct(plate, heating)
    largest_change = jnp.max(jnp.abs(warmed - plate))
    if not isinstance(plate, jax.core.Tracer):
        plate.delete()
    return warmed, largest_change
