import jax
import jax.numpy as jnp
from jax import Array

Fund = dict[str, Array]


def one_year(fund: Fund, growth: Array) -> tuple[Fund, None]:
    gross = fund["value"] * (1 + growth)
    value = gross - fund["fee_rate"] * jnp.maximum(gross - fund["high_water"], 0.0)
    high_water = jnp.maximum(fund["high_water"], value)
    return {"value": value, "high_water": high_water}, None


def fund_after_fees(fund: Fund, returns: Array) -> Fund:
    """Return the fund after a year for each of the returns."""
    return jax.lax.scan(one_year, fund, returns)[0]


if __name__ == "__main__":
    fund = {"value": jnp.array(9.0), "high_water": jnp.array(10.0), "fee_rate": jnp.array(0.2)}
    example = fund, jnp.array([0.3, -0.1, 0.2])
    print("eagerly:", fund_after_fees(*example))
    print("under jit:", jax.jit(fund_after_fees)(*example))
