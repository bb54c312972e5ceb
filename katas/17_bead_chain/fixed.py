import jax
import jax.numpy as jnp
from jax import Array


def spring_energies(beads: Array, rest_length: Array) -> Array:
    stretch = jnp.linalg.norm(jnp.diff(beads, axis=0), axis=1) - rest_length
    return stretch**2 / 2 + stretch**4 / 4


def chain_forces(beads: Array, rest_length: Array) -> tuple[Array, Array]:
    """Return the energy of each spring, and the force on each bead."""
    slopes = jax.grad(lambda beads: spring_energies(beads, rest_length).sum())(beads)
    return spring_energies(beads, rest_length), -slopes


if __name__ == "__main__":
    example = jnp.array([[0.0, 0.0], [1.5, 0.0], [1.5, 2.0]]), jnp.array(1.0)
    print("eagerly:", chain_forces(*example))
    print("under jit:", jax.jit(chain_forces)(*example))
