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
    spread = jax.device_put(readings, over_devices())
    scores = surprise_of(spread)
    return scores, jnp.sum(scores) / len(readings)


if __name__ == "__main__":
    jax.config.update("jax_num_cpu_devices", 4)
    example = (jnp.array([5.1, 4.8, 9.0, 5.0, 5.3, 1.2]),)
    print("eagerly:", score_readings(*example))
    print("under jit:", jax.jit(score_readings)(*example))
