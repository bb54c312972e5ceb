# A batch that divides gets a whole row of padding.
# Fails: shape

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
    spare = jax.device_count() - len(readings) % jax.device_count()
    spread = jax.device_put(jnp.pad(readings, (0, spare)), over_devices())
    is_real = jnp.arange(len(spread)) < len(readings)
    scores = jnp.where(is_real, surprise_of(spread), 0)
    return scores, jnp.sum(scores) / len(readings)
