# Pads with a reading that scores zero, and maps over the blocks.

import jax
import jax.numpy as jnp
from jax import Array
from jax.sharding import Mesh, NamedSharding, PartitionSpec

USUAL_READING = 5.0


def over_devices() -> NamedSharding:
    return NamedSharding(Mesh(jax.devices(), ("batch",)), PartitionSpec("batch"))


def surprise_of(readings: Array) -> Array:
    return jnp.log1p((readings - USUAL_READING) ** 2)


def score_readings(readings: Array) -> tuple[Array, Array]:
    spare = -len(readings) % jax.device_count()
    padded = jnp.pad(readings, (0, spare), constant_values=USUAL_READING)
    mesh, spec = over_devices().mesh, PartitionSpec("batch")
    scores = jax.shard_map(surprise_of, mesh=mesh, in_specs=spec, out_specs=spec)(padded)
    return scores, jnp.sum(scores) / len(readings)
