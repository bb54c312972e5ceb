import jax
import jax.numpy as jnp
from jax import Array


def move_chances(values: Array, is_legal: Array, temperature: Array) -> Array:
    scores = jnp.where(is_legal, values / temperature, -jnp.inf)
    weights = jnp.exp(scores - jnp.max(scores))
    return weights / jnp.sum(weights)


def policy_value(values: Array, is_legal: Array, temperature: Array) -> Array:
    """Return the expected value of the move that the agent picks."""
    return move_chances(values, is_legal, temperature) @ values


if __name__ == "__main__":
    example = jnp.array([9.0, 8.9, 9.5]), jnp.array([True, True, False]), jnp.array(0.05)
    print("eagerly:", policy_value(*example))
    print("under jit:", jax.jit(policy_value)(*example))
