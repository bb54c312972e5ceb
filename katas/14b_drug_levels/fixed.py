import functools

import jax
import jax.numpy as jnp
from jax import Array

READINGS_PER_DAY = 4


@functools.partial(jax.jit, static_argnums=2)
def blood_levels(doses: Array, clearance: Array, readings: int) -> Array:
    remaining = jnp.exp(-clearance * jnp.arange(readings) / readings)

    def one_day(level: Array, dose: Array) -> tuple[Array, Array]:
        peak = level + dose
        return peak * jnp.exp(-clearance), peak * remaining

    return jax.lax.scan(one_day, jnp.zeros(()), doses)[1]


def drug_levels(doses: Array, clearance: Array) -> Array:
    """Return the level in the blood at each reading of each day."""
    return blood_levels(doses, clearance, READINGS_PER_DAY)


if __name__ == "__main__":
    example = jnp.array([2.0, 1.0, 1.0]), jnp.array(0.7)
    print("eagerly:", drug_levels(*example))
    print("under jit:", jax.jit(drug_levels)(*example))
