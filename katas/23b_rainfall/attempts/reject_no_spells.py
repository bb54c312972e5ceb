# The weather has lost its memory.
# Fails: statistics

import jax
import jax.numpy as jnp
from jax import Array, lax

WET_AFTER_WET = 0.7
WET_AFTER_DRY = 0.2


def sample_rainfall(key: Array, usual_rain: Array) -> Array:
    wet_key, amount_key = jax.random.split(key)
    rolls = jax.random.uniform(wet_key, usual_rain.shape)
    amounts = usual_rain * jax.random.exponential(amount_key, usual_rain.shape)

    def next_day(was_wet: Array, roll: Array) -> tuple[Array, Array]:
        is_wet = roll < jnp.where(was_wet, WET_AFTER_WET, WET_AFTER_DRY)
        return was_wet, is_wet

    _, are_wet = lax.scan(next_day, False, rolls)
    return jnp.where(are_wet, amounts, 0)
