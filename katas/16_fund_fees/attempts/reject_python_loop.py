# Python's loop does not mind, and is unrolled.
# Fails: graph


import jax.numpy as jnp
from jax import Array

Fund = dict[str, Array]


def one_year(fund: Fund, growth: Array) -> tuple[Fund, None]:
    gross = fund["value"] * (1 + growth)
    value = gross - fund["fee_rate"] * jnp.maximum(gross - fund["high_water"], 0.0)
    high_water = jnp.maximum(fund["high_water"], value)
    return {"value": value, "high_water": high_water}, None


def fund_after_fees(fund: Fund, returns: Array) -> Fund:
    for growth in returns:
        fund = fund | one_year(fund, growth)[0]
    return fund
