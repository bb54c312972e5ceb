# Both conditions at once.

import jax.numpy as jnp
from jax import Array

from jaxcrimes.assertion import runtime_assert

TOLERANCE = 1e-3


def expected_payoff(chances: Array, payoffs: Array) -> Array:
    assert chances.shape == payoffs.shape, "each payoff needs a chance"
    runtime_assert((chances.min() >= 0) & (jnp.abs(chances.sum() - 1) <= TOLERANCE))
    return chances @ payoffs
