# No check at all.
# Fails: assertions

from jax import Array

TOLERANCE = 1e-3


def expected_payoff(chances: Array, payoffs: Array) -> Array:
    assert chances.shape == payoffs.shape, "each payoff needs a chance"

    return chances @ payoffs
