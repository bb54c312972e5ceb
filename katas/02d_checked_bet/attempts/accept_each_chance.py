# An assertion under `vmap`.

import jax
import jax.numpy as jnp
from jax import Array

from jaxcrimes.assertion import runtime_assert

TOLERANCE = 1e-3


def expected_payoff(chances: Array, payoffs: Array) -> Array:
    assert chances.shape == payoffs.shape, "each payoff needs a chance"
    jax.vmap(lambda chance: runtime_assert(chance >= 0, exception_type=ValueError))(chances)
    runtime_assert(jnp.abs(chances.sum() - 1) <= TOLERANCE, "the chances do not sum to 1")
    return chances @ payoffs
