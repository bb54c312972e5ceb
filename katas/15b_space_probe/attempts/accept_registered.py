# Still a dataclass, and now a pytree too.

from dataclasses import dataclass

import jax
import jax.numpy as jnp
from jax import Array


@jax.tree_util.register_dataclass
@dataclass
class Probe:
    position: Array
    velocity: Array


def solar_pull(position: Array) -> Array:
    return -position / jnp.linalg.norm(position) ** 3


@jax.jit
def leapfrog(probe: Probe, duration: Array) -> Probe:
    dt = duration / 2
    for _ in range(2):
        halfway = probe.velocity + dt / 2 * solar_pull(probe.position)
        position = probe.position + dt * halfway
        probe = Probe(position, halfway + dt / 2 * solar_pull(position))
    return probe


def coast_probe(position: Array, velocity: Array, duration: Array) -> tuple[Array, Array]:
    probe = leapfrog(Probe(position, velocity), duration)
    return probe.position, probe.velocity
