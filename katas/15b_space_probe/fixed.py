from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array


class Probe(NamedTuple):
    position: Array
    velocity: Array


def solar_pull(position: Array) -> Array:
    return -position / jnp.linalg.norm(position) ** 3


@jax.jit
def leapfrog(probe: Probe, duration: Array) -> Probe:
    """Move the probe on by two equal steps."""
    dt = duration / 2
    for _ in range(2):
        halfway = probe.velocity + dt / 2 * solar_pull(probe.position)
        position = probe.position + dt * halfway
        probe = Probe(position, halfway + dt / 2 * solar_pull(position))
    return probe


def coast_probe(position: Array, velocity: Array, duration: Array) -> tuple[Array, Array]:
    """Return the position and the velocity after coasting for the duration."""
    probe = leapfrog(Probe(position, velocity), duration)
    return probe.position, probe.velocity


if __name__ == "__main__":
    example = jnp.array([1.0, 0.0]), jnp.array([0.0, 1.0]), jnp.array(0.2)
    print("eagerly:", coast_probe(*example))
    print("under jit:", jax.jit(coast_probe)(*example))
