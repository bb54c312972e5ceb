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
    warmed = conduct(plate, heating)
    largest_change = jnp.max(jnp.abs(warmed - plate))
    return warmed, largest_change


if __name__ == "__main__":
    heating = jnp.zeros((3, 3)).at[1, 1].set(5.0)
    print("eagerly:", warm_plate(jnp.full((3, 3), 20.0), heating))
    print("under jit:", jax.jit(warm_plate)(jnp.full((3, 3), 20.0), heating))
