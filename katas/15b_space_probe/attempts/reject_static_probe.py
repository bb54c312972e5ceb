# Frozen, but the arrays in it have no hash.
# Fails: eager

import functools
from dataclasses import dataclass

import jax
import jax.numpy as jnp
from jax import Array


@dataclass(frozen=True)
class Probe:
    position: Array
    velocity: Array


def solar_pull(position: Array) -> Array:
    return -position / jnp.linalg.norm(position) ** 3


@functools.partial(jax.jit, static_argnums=0)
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
