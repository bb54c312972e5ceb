# One number, but not the chain's energy.
# Fails: values


import jax
import jax.numpy as jnp
from jax import Array


def spring_energies(beads: Array, rest_length: Array) -> Array:
    stretch = jnp.linalg.norm(jnp.diff(beads, axis=0), axis=1) - rest_length
    return stretch**2 / 2 + stretch**4 / 4


def chain_forces(beads: Array, rest_length: Array) -> tuple[Array, Array]:
    slopes = jax.grad(lambda beads: spring_energies(beads, rest_length).mean())(beads)
    return spring_energies(beads, rest_length), -slopes
