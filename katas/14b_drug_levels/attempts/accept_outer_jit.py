# With the jit outside, the count is a plain Python argument.


import jax
import jax.numpy as jnp
from jax import Array

READINGS_PER_DAY = 4


def blood_levels(doses: Array, clearance: Array, readings: int) -> Array:
    remaining = jnp.exp(-clearance * jnp.arange(readings) / readings)

    def one_day(level: Array, dose: Array) -> tuple[Array, Array]:
        peak = level + dose
        return peak * jnp.exp(-clearance), peak * remaining

    return jax.lax.scan(one_day, jnp.zeros(()), doses)[1]


@jax.jit
def drug_levels(doses: Array, clearance: Array) -> Array:
    return blood_levels(doses, clearance, READINGS_PER_DAY)
