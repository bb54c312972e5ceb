# One draw for everything, with the amounts from the inverse distribution.

import jax
import jax.numpy as jnp
from jax import Array, lax

WET_AFTER_WET = 0.7
WET_AFTER_DRY = 0.2


def sample_rainfall(key: Array, usual_rain: Array) -> Array:
    rolls, shares = jax.random.uniform(key, (2, len(usual_rain)))
    amounts = -usual_rain * jnp.log1p(-shares)

    def next_day(was_wet: Array, roll: Array) -> tuple[Array, Array]:
        is_wet = roll < jnp.where(was_wet, WET_AFTER_WET, WET_AFTER_DRY)
        return is_wet, is_wet

    _, are_wet = lax.scan(next_day, False, rolls)
    return jnp.where(are_wet, amounts, 0)
