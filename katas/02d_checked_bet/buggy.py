import jax.numpy as jnp
from jax import Array

TOLERANCE = 1e-3


def expected_payoff(chances: Array, payoffs: Array) -> Array:
    """Return the mean payoff, after checking that the chances form a distribution."""
    assert chances.shape == payoffs.shape, "each payoff needs a chance"
    assert jnp.all(chances >= 0), "a chance is negative"
    assert jnp.abs(chances.sum() - 1) <= TOLERANCE, "the chances do not sum to 1"
    return chances @ payoffs


if __name__ == "__main__":
    from jax import jit

    example = jnp.array([0.25, 0.75]), jnp.array([8.0, -2.0])
    print("eagerly:", expected_payoff(*example))
    print("under jit:", jit(expected_payoff)(*example))
