# The global seed has become a constant key.
# Fails: statistics

import jax
import jax.numpy as jnp
from jax import Array, lax

WET_AFTER_WET = 0.7
WET_AFTER_DRY = 0.2


def sample_rainfall(key: Array, usual_rain: Array) -> Array:
    wet_key, amount_key = jax.random.split(jax.random.key(0))
    rolls = jax.random.uniform(wet_key, usual_rain.shape)
    amounts = usual_rain * jax.random.exponential(amount_key, usual_rain.shape)

    def next_day(was_wet: Array, roll: Array) -> tuple[Array, Array]:
        is_wet = roll < jnp.where(was_wet, WET_AFTER_WET, WET_AFTER_DRY)
        return is_wet, is_wet

    _, are_wet = lax.scan(next_day, False, rolls)
    return jnp.where(are_wet, amounts, 0)
