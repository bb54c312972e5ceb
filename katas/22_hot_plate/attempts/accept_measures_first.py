# A jitted function that donates nothing measures the change before the plate is given away.

import functools

import jax
import jax.numpy as jnp
from jax import Array

CONDUCTIVITY = 0.2


def change_of(plate: Array, heating: Array) -> Array:
    edged = jnp.pad(plate, 1, mode="edge")
    around = edged[:-2, 1:-1] + edged[2:, 1:-1] + edged[1:-1, :-2] + edged[1:-1, 2:]
    return CONDUCTIVITY * (around - 4 * plate) + heating


@jax.jit
def largest_change_of(plate: Array, heating: Array) -> Array:
    return jnp.max(jnp.abs(change_of(plate, heating)))


@functools.partial(jax.jit, donate_argnums=0)
def conduct(plate: Array, heating: Array) -> Array:
    return plate + change_of(plate, heating)


def warm_plate(plate: Array, heating: Array) -> tuple[Array, Array]:
    largest_change = largest_change_of(plate, heating)
    return conduct(plate, heating), largest_change
