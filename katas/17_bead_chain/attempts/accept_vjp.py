# One pass gives the energies, and the way back from them.


import jax
import jax.numpy as jnp
from jax import Array


def spring_energies(beads: Array, rest_length: Array) -> Array:
    stretch = jnp.linalg.norm(jnp.diff(beads, axis=0), axis=1) - rest_length
    return stretch**2 / 2 + stretch**4 / 4


def chain_forces(beads: Array, rest_length: Array) -> tuple[Array, Array]:
    energies, pull_back = jax.vjp(spring_energies, beads, rest_length)
    return energies, pull_back(-jnp.ones_like(energies))[0]
