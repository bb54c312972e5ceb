# Hides the NaN in the value only.
# Fails: grad

import jax.numpy as jnp
from jax import Array, lax

CREST = 2.0
WEIR_WIDTH = 0.4
DEMAND = 0.3
TARGET = 1.8
SPILL_PRICE = 5.0


def spill_rate(level: Array) -> Array:
    return jnp.nan_to_num(WEIR_WIDTH * (level - CREST) ** 1.5)


def hourly_cost(level: Array, spill: Array) -> Array:
    return (level - TARGET) ** 2 + SPILL_PRICE * spill


def hour(level: Array, inflow: Array) -> tuple[Array, Array]:
    spill = spill_rate(level)
    level = level + inflow - DEMAND - spill
    return level, hourly_cost(level, spill)


def operating_cost(start: Array, inflows: Array) -> Array:
    _, costs = lax.scan(hour, start, inflows)
    return costs.mean()
