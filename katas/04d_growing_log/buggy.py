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


if __name__ == "__main__":
    from jax import jit

    example = (jnp.array([7.0, 0.0, 0.0, 0.0]), jnp.array(1)), jnp.array([1.0, 6.0, 2.0, 9.0])
    print("eagerly:", record_spikes(*example))
    print("under jit:", jit(record_spikes)(*example))
