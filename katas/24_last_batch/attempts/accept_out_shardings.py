# Jitted, and told where to put its result.

import functools

import jax
import jax.numpy as jnp
from jax import Array
from jax.sharding import Mesh, NamedSharding, PartitionSpec

USUAL_READING = 5.0


def over_devices() -> NamedSharding:
    return NamedSharding(Mesh(jax.devices(), ("batch",)), PartitionSpec("batch"))


def surprise_of(readings: Array) -> Array:
    return jnp.log1p((readings - USUAL_READING) ** 2)


@functools.partial(jax.jit, out_shardings=(over_devices(), None))
def score_readings(readings: Array) -> tuple[Array, Array]:
    spare = -len(readings) % jax.device_count()
    spread = jnp.pad(readings, (0, spare))
    is_real = jnp.arange(len(spread)) < len(readings)
    scores = jnp.where(is_real, surprise_of(spread), 0)
    return scores, jnp.sum(scores) / len(readings)
