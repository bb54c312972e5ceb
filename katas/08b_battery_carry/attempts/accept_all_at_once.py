# Only the clipping needs the scan.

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
    _, history = lax.scan(
        lambda charge, used: (jnp.clip(charge - used, 0, 1),) * 2,
        start,
        HOURS_PER_SAMPLE * samples[:, 0] / efficiency(samples.T),
    )
    return history
