# The message is formatted while JAX traces.
# Fails: assertions

import jax.numpy as jnp

from jaxcrimes.assertion import runtime_assert

TOLERANCE = 1e-3


def expected_payoff(chances, payoffs):
    runtime_assert(
        (chances.min() >= 0) & jnp.isclose(chances.sum(), 1, atol=TOLERANCE, rtol=0),
        f"bad chances {chances}",
    )
    return chances @ payoffs
