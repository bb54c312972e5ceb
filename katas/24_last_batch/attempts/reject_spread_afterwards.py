# One device does the work, and only the result is spread.
# Fails: sharding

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
    """Return the scores, split over the devices, and their mean."""
    spare = -len(readings) % jax.device_count()
    scores = surprise_of(readings)
    return jax.device_put(jnp.pad(scores, (0, spare)), over_devices()), jnp.mean(scores)
