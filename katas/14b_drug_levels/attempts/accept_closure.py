# A constant that the helper reads is static without being marked.


import jax
import jax.numpy as jnp
from jax import Array

READINGS_PER_DAY = 4


@jax.jit
def blood_levels(doses: Array, clearance: Array) -> Array:
    remaining = jnp.exp(-clearance * jnp.arange(READINGS_PER_DAY) / READINGS_PER_DAY)

    def one_day(level: Array, dose: Array) -> tuple[Array, Array]:
        peak = level + dose
        return peak * jnp.exp(-clearance), peak * remaining

    return jax.lax.scan(one_day, jnp.zeros(()), doses)[1]


def drug_levels(doses: Array, clearance: Array) -> Array:
    return blood_levels(doses, clearance)
