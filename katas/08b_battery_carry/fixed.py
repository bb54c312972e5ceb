import jax
import jax.numpy as jnp
from jax import Array, lax

HOURS_PER_SAMPLE = 0.05


def efficiency(sample: Array) -> Array:
    temperature = sample[1]
    return jax.nn.sigmoid((temperature + 20) / 10)


def drain(charge: Array, sample: Array) -> tuple[Array, Array]:
    used = HOURS_PER_SAMPLE * sample[0] / efficiency(sample)
    charge = jnp.clip(charge - used, 0.0, 1.0)
    return charge, charge


def charge_history(start: Array, samples: Array) -> Array:
    """Return the battery's charge after each sample."""
    _, history = lax.scan(drain, start, samples)
    return history


if __name__ == "__main__":
    example = jnp.array(0.9), jnp.array([[2.0, 15.0], [3.0, -10.0], [1.0, 5.0]])
    print("eagerly:", charge_history(*example))
    print("under jit:", jax.jit(charge_history)(*example))
