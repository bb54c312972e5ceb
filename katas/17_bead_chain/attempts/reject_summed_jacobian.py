# The right forces, at the price of one backward pass for each spring.
# Fails: cost

import jax
import jax.numpy as jnp
from jax import Array


def spring_energies(beads: Array, rest_length: Array) -> Array:
    stretch = jnp.linalg.norm(jnp.diff(beads, axis=0), axis=1) - rest_length
    return stretch**2 / 2 + stretch**4 / 4


def chain_forces(beads: Array, rest_length: Array) -> tuple[Array, Array]:
    slopes = jax.jacobian(spring_energies)(beads, rest_length).sum(axis=0)
    return spring_energies(beads, rest_length), -slopes
