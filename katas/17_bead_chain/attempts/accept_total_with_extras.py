# The energies come out beside the gradient of their sum.

import jax
import jax.numpy as jnp
from jax import Array


def spring_energies(beads: Array, rest_length: Array) -> Array:
    stretch = jnp.linalg.norm(jnp.diff(beads, axis=0), axis=1) - rest_length
    return stretch**2 / 2 + stretch**4 / 4


def chain_forces(beads: Array, rest_length: Array) -> tuple[Array, Array]:
    def total(beads: Array) -> tuple[Array, Array]:
        energies = spring_energies(beads, rest_length)
        return energies.sum(), energies

    slopes, energies = jax.grad(total, has_aux=True)(beads)
    return energies, -slopes
