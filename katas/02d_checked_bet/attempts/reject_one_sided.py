# A sum below 1 gets through.
# Fails: assertions

import jax.numpy as jnp
from jax import Array

from jaxcrimes.assertion import runtime_assert

TOLERANCE = 1e-3


def expected_payoff(chances: Array, payoffs: Array) -> Array:
    assert chances.shape == payoffs.shape, "each payoff needs a chance"
    runtime_assert(jnp.all(chances >= 0), "a chance is negative")
    runtime_assert(chances.sum() - 1 <= TOLERANCE, "the chances do not sum to 1")
    return chances @ payoffs
