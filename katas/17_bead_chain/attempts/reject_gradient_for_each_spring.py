# A Python loop, with one backward pass for each spring.
# Fails: cost

import jax
import jax.numpy as jnp
from jax import Array


def spring_energies(beads: Array, rest_length: Array) -> Array:
    stretch = jnp.linalg.norm(jnp.diff(beads, axis=0), axis=1) - rest_length
    return stretch**2 / 2 + stretch**4 / 4


def chain_forces(beads: Array, rest_length: Array) -> tuple[Array, Array]:
    """Return the energy of each spring, and the force on each bead."""
    slopes = sum(
        jax.grad(lambda beads, spring: spring_energies(beads, rest_length)[spring])(beads, spring)
        for spring in range(len(beads) - 1)
    )
    return spring_energies(beads, rest_length), -slopes
