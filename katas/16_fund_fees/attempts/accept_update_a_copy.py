# Changing a dict of its own is no side effect.


import jax
import jax.numpy as jnp
from jax import Array

Fund = dict[str, Array]


def one_year(fund: Fund, growth: Array) -> tuple[Fund, None]:
    gross = fund["value"] * (1 + growth)
    value = gross - fund["fee_rate"] * jnp.maximum(gross - fund["high_water"], 0.0)
    high_water = jnp.maximum(fund["high_water"], value)
    fund = dict(fund)
    fund.update(value=value, high_water=high_water)
    return fund, None


def fund_after_fees(fund: Fund, returns: Array) -> Fund:
    return jax.lax.scan(one_year, fund, returns)[0]
