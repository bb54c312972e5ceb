import jax.numpy as jnp
from jax import Array, lax

CREST = 2.0
WEIR_WIDTH = 0.4
DEMAND = 0.3
TARGET = 1.8
SPILL_PRICE = 5.0


def spill_rate(level: Array) -> Array:
    """Return the flow over the weir."""
    overshoot = jnp.where(level > CREST, level - CREST, 0.0)
    return WEIR_WIDTH * overshoot**1.5


def hourly_cost(level: Array, spill: Array) -> Array:
    return (level - TARGET) ** 2 + SPILL_PRICE * spill


def hour(level: Array, inflow: Array) -> tuple[Array, Array]:
    spill = spill_rate(level)
    level = level + inflow - DEMAND - spill
    return level, hourly_cost(level, spill)


def operating_cost(start: Array, inflows: Array) -> Array:
    """Return the mean hourly cost of a schedule of inflows."""
    _, costs = lax.scan(hour, start, inflows)
    return costs.mean()


if __name__ == "__main__":
    from jax import jit

    example = jnp.array(1.9), jnp.array([0.6, 0.5, 0.1])
    print("eagerly:", operating_cost(*example))
    print("under jit:", jit(operating_cost)(*example))
