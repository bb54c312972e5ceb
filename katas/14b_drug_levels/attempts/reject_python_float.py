# A float has a hash, but a tracer has no value to make one from.
# Fails: jit

import functools

import jax
import jax.numpy as jnp
from jax import Array

READINGS_PER_DAY = 4


@functools.partial(jax.jit, static_argnums=(1, 2))
def blood_levels(doses: Array, clearance: Array, readings: int) -> Array:
    remaining = jnp.exp(-clearance * jnp.arange(readings) / readings)

    def one_day(level: Array, dose: Array) -> tuple[Array, Array]:
        peak = level + dose
        return peak * jnp.exp(-clearance), peak * remaining

    return jax.lax.scan(one_day, jnp.zeros(()), doses)[1]


def drug_levels(doses: Array, clearance: Array) -> Array:
    return blood_levels(doses, float(clearance), READINGS_PER_DAY)
