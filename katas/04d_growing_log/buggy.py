import jax.numpy as jnp
from jax import Array

THRESHOLD = 5.0


def record_spikes(log: tuple[Array, Array], readings: Array) -> tuple[Array, Array]:
    """Append the readings above the threshold to the log."""
    buffer, count = log
    spikes = readings[readings > THRESHOLD]
    entries = jnp.concatenate([buffer[:count], spikes])
    buffer = jnp.pad(entries, (0, max(len(buffer) - len(entries), 0)))
    return buffer, count + len(spikes)
