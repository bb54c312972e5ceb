# What never changes need not be carried.

import functools

import jax
import jax.numpy as jnp
from jax import Array

Fund = dict[str, Array]


def one_year(fund: Fund, growth: Array, rate: Array) -> tuple[Fund, None]:
    gross = fund["value"] * (1 + growth)
    value = gross - rate * jnp.maximum(gross - fund["high_water"], 0.0)
    high_water = jnp.maximum(fund["high_water"], value)
    return {"value": value, "high_water": high_water}, None


def fund_after_fees(fund: Fund, returns: Array) -> Fund:
    start = {key: fund[key] for key in ("value", "high_water")}
    return (
        fund | jax.lax.scan(functools.partial(one_year, rate=fund["fee_rate"]), start, returns)[0]
    )
