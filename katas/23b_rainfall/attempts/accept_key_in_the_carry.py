# Draws day by day, as NumPy did, and carries the key along.

import jax
import jax.numpy as jnp
from jax import Array, lax

WET_AFTER_WET = 0.7
WET_AFTER_DRY = 0.2


def sample_rainfall(key: Array, usual_rain: Array) -> Array:
    def next_day(state, usual):
        key, was_wet = state
        key, wet_key, amount_key = jax.random.split(key, 3)
        is_wet = jax.random.bernoulli(wet_key, jnp.where(was_wet, WET_AFTER_WET, WET_AFTER_DRY))
        return (key, is_wet), is_wet * usual * jax.random.exponential(amount_key)

    return lax.scan(next_day, (key, False), usual_rain)[1]
