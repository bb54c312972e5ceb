# ! gets: def if_false(
import jax
import jax.numpy as jnp


def tax(income):
    if income <= 10:
        return 0.0, 0
    elif income <= 50:
        # the basic rate
        return 0.25 * (income - 10), 1
    over = income - 50
    return 10 + 0.5 * over, 2


def year(total, income):
    owed, band = tax(income)
    return total + owed, band


total, bands = jax.lax.scan(year, 0.0, jnp.array([9.0, 30.0, 80.0]))
assert (total, bands.tolist()) == (30, [0, 1, 2])
